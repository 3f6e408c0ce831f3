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

    template <typename Board>
    Board& board() {
        return header_->board<Board>();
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
    std::array<std::atomic<std::uint64_t>, lane_count> gave_up_at_{UINT64_MAX, UINT64_MAX};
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
    bool write(std::uint32_t type, const void* record, std::uint32_t size_bytes);

    // The same for a record of whole words, but it fails if the current chunk has no room.
    template <typename Record>
    bool try_write(std::uint32_t type, const Record& record) {
        static_assert(sizeof record % sizeof(std::uint64_t) == 0);
        return append(type, sizeof record, [&record](char* place) {
        // Word by word: a wider load stalls on a field that has only just been stored.
#pragma GCC unroll 16
            for (std::size_t offset = 0; offset < sizeof record; offset += sizeof(std::uint64_t)) {
                std::uint64_t word = 0;
                std::memcpy(&word, reinterpret_cast<const char*>(&record) + offset, sizeof word);
                *reinterpret_cast<volatile std::uint64_t*>(place + offset) = word;
            }
        });
    }

  private:
    bool append(std::uint32_t type, std::uint32_t size_bytes, const auto& fill) {
        const std::uint32_t used = used_;
        const auto needed = static_cast<std::uint32_t>(framed_size(size_bytes));
        if (capacity_ - used < needed) [[unlikely]] {
            return false;
        }
        const Frame frame{type, size_bytes};
        char* const place = chunk_.data + used;
        // The reader's core had these lines last, so ask for them well before they are needed.
        __builtin_prefetch(place + 512, 1);
        std::memcpy(place, &frame, sizeof frame);
        fill(place + sizeof frame);
        used_ = used + needed;
        chunk_.header->committed_bytes.store(used + needed, std::memory_order_release);
        return true;
    }

    bool move_to_new_chunk(std::uint32_t size_bytes);
    void seal();

    Producer::Chunk chunk_;
    std::uint32_t used_ = 0;
    std::uint32_t capacity_ = 0;
    Producer& producer_;
    Lane lane_;
};

}  // namespace warpwave::stream
