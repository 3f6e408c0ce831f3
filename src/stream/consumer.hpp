#pragma once

#include <array>
#include <bitset>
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
    // Goes on from the bookmark of the reader before. Throws an Error unless `path` is a stream.
    explicit Consumer(const std::string& path);

    std::uint32_t pid() const { return pid_; }
    bool producer_is_alive() const { return file_.is_locked_elsewhere(); }

    template <typename Board>
    const Board& board() const {
        return header_->board<Board>();
    }

    std::uint64_t writers_waited_ns() const { return header_->waited_ns; }

    // Bytes that were skipped because they made no sense.
    std::uint64_t damaged_bytes() const { return damaged_bytes_; }

    // Returns false if the records are malformed. It may drain the other lane.
    using Accept = std::function<bool(const Run&)>;

    // Passes on all new records, those of one writer in the order written, and returns their bytes.
    // `store` is called between chunks whenever a release is due.
    std::size_t drain(Lane lane, const Accept& accept, const std::function<void()>& store = {});

    // Whether so many chunks have been read that the writers will soon need them.
    bool is_release_due() const;

    // Says that all that was drained is stored, and frees the chunks. Not from within `accept`.
    void release(std::string_view note = {});

    // That of the last release, by whichever reader.
    std::string note() const;

  private:
    const Bookmark& bookmark() const { return header_->bookmarks[header_->bookmarks_made % 2]; }
    std::size_t drain_chunk(std::size_t lane, std::size_t index, const Accept& accept);
    void read_runs(std::string_view bytes, const Accept& accept);

    File file_;
    Mapping mapping_;
    Header* header_;
    Shape shape_;
    std::uint32_t pid_ = 0;
    decltype(Bookmark::places) places_{};
    std::array<std::bitset<max_chunks>, lane_count> are_finished_;  // sealed, and read to the end
    std::uint64_t damaged_bytes_ = 0;
};

}  // namespace warpwave::stream
