#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "stream/layout.hpp"

namespace warpwave::stream {

// Records of one type and size that were written one after the other.
struct Run {
    std::uint32_t type;
    std::size_t size_bytes;
    std::size_t count;
    const char* first_frame;

    const char* record(std::size_t index) const {
        return first_frame + index * framed_size(size_bytes) + sizeof(Frame);
    }
};

// The reading side of a stream, for one thread. The writing process can scribble anywhere in the
// mapping, so nothing read from it is trusted.
class Consumer {
  public:
    // Throws an Error unless `path` is a stream.
    explicit Consumer(const std::string& path);

    std::uint32_t pid() const { return pid_; }
    bool producer_is_alive() const { return file_.is_locked_elsewhere(); }
    std::int64_t counter(std::size_t index) const { return header_->counters.at(index); }

    // Bytes that were skipped because they made no sense.
    std::uint64_t damaged_bytes() const { return damaged_bytes_; }

    // Returns false if the records are malformed. It may drain the other lane.
    using Accept = std::function<bool(const Run&)>;

    // Passes on all new records, those of one writer in the order written, and returns their bytes.
    std::size_t drain(Lane lane, const Accept& accept);

  private:
    std::size_t drain_chunk(std::size_t lane, std::size_t index, const Accept& accept);
    void read_runs(std::string_view bytes, const Accept& accept);

    File file_;
    Mapping mapping_;
    Header* header_;
    Shape shape_;
    std::uint32_t pid_ = 0;
    std::array<std::array<std::uint32_t, max_chunks>, lane_count> bytes_read_{};
    std::uint64_t damaged_bytes_ = 0;
};

}  // namespace warpwave::stream
