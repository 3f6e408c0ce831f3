#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

// A stream is a file that one process writes and another reads, both through a shared mapping:
//
//     Header | chunks of lane 0 | chunks of lane 1
//
// A chunk has one writer at a time and passes through these states:
//
//     free --writer--> claimed --writer--> open --writer--> sealed --reader--> free
//
// The reader may read an open chunk up to its committed length, so it needs nothing from a writer
// that is idle, stuck or dead. It frees a chunk only when it has stored what was in it, and leaves
// a bookmark, so that another reader can go on if it dies.
namespace warpwave::stream {

// Each lane has its own chunks, so that a flood of small records cannot crowd out the large ones.
enum class Lane : std::uint8_t { small, large };
constexpr std::size_t lane_count = 2;
constexpr std::size_t max_chunks = 256;  // per lane
constexpr std::size_t board_bytes = 72 << 10;

struct LaneShape {
    std::uint32_t chunk_count = 0;
    std::uint32_t chunk_bytes = 0;

    std::size_t bytes() const { return std::size_t{chunk_count} * chunk_bytes; }
};
using Shape = std::array<LaneShape, lane_count>;

enum class ChunkState : std::uint32_t { free, claimed, open, sealed };

// On a cache line of its own, because its writer stores to it for every record.
struct alignas(64) ChunkHeader {
    std::atomic<ChunkState> state;
    std::atomic<std::uint32_t> committed_bytes;
    std::atomic<std::uint64_t> sequence;  // the order in which chunks were opened
};

// How far the reader had come when all that it had read was stored.
struct Bookmark {
    struct Place {
        std::uint64_t sequence;
        std::uint32_t bytes_read;
    };

    std::array<std::array<Place, max_chunks>, lane_count> places;
    std::uint64_t damaged_bytes;
    std::uint32_t note_bytes;
    std::array<char, 4096> note;  // the reader's own
};

struct alignas(4096) Header {
    static constexpr std::uint64_t expected_magic = 0x326d'6165'7274'7377;  // "wstream2"

    std::uint64_t magic;
    std::uint32_t pid;
    Shape shape;
    std::atomic<std::uint64_t> next_sequence;
    std::atomic<std::uint64_t> chunks_freed;  // shows a waiting writer that the reader is at work
    std::atomic<std::uint64_t> waited_ns;     // by all writers, for a free chunk
    std::array<std::array<ChunkHeader, max_chunks>, lane_count> chunks;

    // The older one is written over, so a reader that dies meanwhile leaves the newer one whole.
    std::atomic<std::uint32_t> bookmarks_made;
    std::array<Bookmark, 2> bookmarks;

    // It has no meaning here. The reader sees it even if the writing process is killed.
    template <typename Board>
    Board& board() {
        static_assert(sizeof(Board) <= board_bytes && alignof(Board) <= 64);
        return *reinterpret_cast<Board*>(board_storage.data());
    }
    alignas(64) std::array<std::byte, board_bytes> board_storage;
};

// Precedes each record. The next frame starts at a multiple of 8 bytes.
struct Frame {
    std::uint32_t type;
    std::uint32_t size_bytes;
};

constexpr std::size_t framed_size(std::size_t size_bytes) {
    return sizeof(Frame) + (size_bytes + 7) / 8 * 8;
}

inline std::size_t file_size(const Shape& shape) {
    return sizeof(Header) + shape[0].bytes() + shape[1].bytes();
}

inline std::size_t chunk_offset(const Shape& shape, std::size_t lane, std::size_t chunk) {
    return sizeof(Header) + (lane == 0 ? 0 : shape[0].bytes()) + chunk * shape[lane].chunk_bytes;
}

}  // namespace warpwave::stream
