#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace warpwave::exports::slices {

// A stretch of time on a track, with whatever its writer wants to get back.
struct Span {
    std::uint32_t track = 0;  // small numbers
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t tiebreak = 0;
    std::string_view details;
};

// For details that are one struct.
template <typename Record>
std::string_view bytes_of(const Record& record) {
    static_assert(std::is_trivially_copyable_v<Record>);
    return {reinterpret_cast<const char*>(&record), sizeof record};
}

template <typename Record>
Record from_bytes(std::string_view bytes) {
    Record record;
    std::memcpy(&record, bytes.data(), sizeof record);
    return record;
}

// Puts any number of spans in order: by track, then start, then longest first, then tiebreak, then
// as they came. So a span comes before all that it contains.
//
// What does not fit in memory goes, as sorted and compressed runs, to an unlinked file beside the
// output. Another thread makes one run while the next fills. Each takes 64 KiB to read back.
class Sorter {
  public:
    explicit Sorter(std::string output_path, std::size_t memory_bytes = 8 << 20);
    Sorter(const Sorter&) = delete;
    Sorter& operator=(const Sorter&) = delete;
    ~Sorter();

    // An end before the start is taken as the start. If the disk is full, a later call throws.
    void add(const Span& span);

    // After the last add(). The span is valid until the next call, and null after the last.
    const Span* next();

  private:
    struct Entry {
        std::uint64_t start;
        std::uint64_t end;
        std::uint64_t tiebreak;
        std::uint32_t track;
        std::uint32_t details_offset;
        std::uint32_t details_size;
    };
    struct Batch {
        std::vector<Entry> entries;
        std::string details;
    };
    class SpillFile;
    struct Run;

    void hand_over();
    void sort_entries();
    void finish_run(bool stays_in_memory);
    void start_merging();
    bool advance(Run& run);

    std::string output_path_;
    std::size_t memory_bytes_;
    Batch filling_;
    Batch full_;
    std::vector<Entry> sorted_;
    std::unique_ptr<SpillFile> file_;
    std::vector<Run> runs_;
    std::vector<Run*> waiting_;  // a heap
    Run* current_ = nullptr;
    bool is_merging_ = false;
    std::future<void> spilling_;  // last, so that it is waited for first
};

}  // namespace warpwave::exports::slices
