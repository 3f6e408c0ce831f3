#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "stream/layout.hpp"

namespace warpwave::stream {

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

    // Passes each new record to `accept(type, bytes)`, those of one writer in the order written.
    // `accept` returns false for a malformed record, and may drain the other lane.
    // Returns the number of bytes read.
    template <typename Accept>
    std::size_t drain(Lane lane, Accept accept) {
        return drain_chunks(lane, [&](std::string_view bytes) {
            Frame frame{};
            while (bytes.size() >= sizeof frame) {
                __builtin_prefetch(bytes.data() + 1024);
                std::memcpy(&frame, bytes.data(), sizeof frame);
                const std::size_t size = framed_size(frame.size_bytes);
                if (size > bytes.size()) break;
                if (!accept(frame.type, {bytes.data() + sizeof frame, frame.size_bytes})) break;
                bytes.remove_prefix(size);
            }
            damaged_bytes_ += bytes.size();
        });
    }

  private:
    using ReadBytes = std::function<void(std::string_view)>;

    std::size_t drain_chunks(Lane lane, const ReadBytes& read);
    std::size_t drain_chunk(std::size_t lane, std::size_t index, const ReadBytes& read);

    File file_;
    Mapping mapping_;
    Header* header_;
    Shape shape_;
    std::uint32_t pid_ = 0;
    std::array<std::array<std::uint32_t, max_chunks>, lane_count> bytes_read_{};
    std::uint64_t damaged_bytes_ = 0;
};

}  // namespace warpwave::stream
