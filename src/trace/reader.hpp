#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/file.hpp"
#include "records/events.hpp"
#include "trace/catalog.hpp"
#include "trace/stored_files.hpp"

namespace warpwave::trace {

// One alternative for each event kind, in the order of their numbers.
using Events =
    std::variant<std::vector<records::ApiCall>, std::vector<records::KernelDispatch>,
                 std::vector<records::MemoryCopy>, std::vector<records::MemoryAllocation>,
                 std::vector<records::Marker>, std::vector<records::ScratchMemory>,
                 std::vector<records::CountedDispatch>, std::vector<records::CounterSample>,
                 std::vector<records::CounterValue>, std::vector<records::PcSample>,
                 std::vector<records::ProbedDispatch>, std::vector<records::InstructionCount>>;
static_assert(std::variant_size_v<Events> == records::event_kind_count);

using KindSet = std::bitset<records::event_kind_count>;

// Reads a .wwt file block by block, holding one block and the definitions in memory.
//
// Damage is not an error: the reader gives every whole block that it can reach, and adds a warning
// to the catalog's notices.
class Reader {
  public:
    // Throws an Error unless the file is a trace of a version that we can read.
    explicit Reader(const std::string& path);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    // Has the definitions of every event read so far, and is complete at the end of the file.
    const Catalog& catalog() const { return catalog_; }

    // Likewise.
    StoredFiles& files() { return files_; }

    // Of the events so far, read or skipped.
    const records::Counts& counts() const { return counts_; }

    // Adds to the catalog what the trace does not say.
    void supplement(records::Definition definition) { catalog_.add(std::move(definition)); }

    // Gives nothing at the end of the file.
    std::optional<Events> next_events();

    // Reads only definitions, to the end of the file.
    void skip_events();

    // Where the events that were given last are in the file.
    std::uint64_t block_position() const { return block_position_; }

    // For a second reading, in any order. Throws an Error if they are no longer there.
    Events events_at(std::uint64_t position);

    // Calls `visit` with each remaining event.
    void for_each_event(auto&& visit) {
        while (const std::optional<Events> block = next_events()) {
            std::visit(
                [&](const auto& events) {
                    for (const auto& event : events) visit(event);
                },
                *block);
        }
    }

  private:
    bool read_block();
    std::optional<Events> decode_block();
    void decode_definitions(std::string_view in);
    bool find_block_after(std::uint64_t position);
    void count_missing_records();
    void finish();

    File file_;
    Catalog catalog_;
    StoredFiles files_{file_};
    std::uint64_t block_position_ = 0;
    std::uint64_t next_position_ = 0;
    std::string compressed_;
    std::string contents_;
    records::Counts counts_{};
    std::uint64_t catalog_bytes_ = 0;  // roughly
    int searches_ = 0;
    std::size_t damaged_blocks_ = 0;
    std::string first_damage_;
    bool skips_events_ = false;
    bool is_finished_ = false;
};

}  // namespace warpwave::trace
