#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>

#include "base/file.hpp"
#include "stream/layout.hpp"

namespace warpwave::stream {

// The writing side of a stream. Safe to use from any thread.
class Producer {
  public:
    struct Options {
        Shape shape;
        // How long a writer waits for a free chunk while the reader frees none.
        std::uint64_t max_stall_ns = 0;
        std::function<bool()> reader_is_alive = [] { return true; };
    };

    // Creates the stream, which appears under `path` only once it is ready. Where space is short,
    // it has fewer chunks than asked for.
    Producer(const std::string& path, Options options);

    const Shape& shape() const { return options_.shape; }

    // Counters have no meaning here; the reader sees them even if the process is killed.
    void add(std::size_t counter, std::int64_t amount) {
        header_->counters.at(counter).fetch_add(amount, std::memory_order_release);
    }

  private:
    friend class Writer;

    struct Chunk {
        ChunkHeader* header = nullptr;
        char* data = nullptr;
    };

    Chunk try_open_chunk(std::size_t lane);
    Chunk open_chunk(std::size_t lane);

    Options options_;
    Mapping mapping_;
    Header* header_;
    // Writers do not wait again until the reader has freed more chunks than this.
    std::atomic<std::uint64_t> gave_up_at_{~std::uint64_t{0}};
};

// Appends to a stream, for one thread at a time. Until its chunk is full it takes no lock and
// makes no system call.
class Writer {
  public:
    Writer(Producer& producer, Lane lane) : producer_(producer), lane_(lane) {}
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    ~Writer() { seal(); }

    // Fails if the record is larger than a chunk, or no chunk came free in time.
    bool write(std::uint32_t type, const void* record, std::uint32_t size_bytes) {
        const auto needed = static_cast<std::uint32_t>(framed_size(size_bytes));
        if (capacity_ - used_ < needed && !move_to_new_chunk(needed)) [[unlikely]] {
            return false;
        }
        const Frame frame{type, size_bytes};
        const std::uint32_t used = used_;
        char* const place = chunk_.data + used;
        std::memcpy(place, &frame, sizeof frame);
        std::memcpy(place + sizeof frame, record, size_bytes);
        used_ = used + needed;
        chunk_.header->committed_bytes.store(used + needed, std::memory_order_release);
        return true;
    }

  private:
    bool move_to_new_chunk(std::uint32_t needed);
    void seal();

    Producer::Chunk chunk_;
    std::uint32_t used_ = 0;
    std::uint32_t capacity_ = 0;
    Producer& producer_;
    Lane lane_;
};

}  // namespace warpwave::stream
