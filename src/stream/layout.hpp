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
// that is idle, stuck or dead.
namespace warpwave::stream {

// Each lane has its own chunks, so that a flood of small records cannot crowd out the large ones.
enum class Lane : std::uint8_t { small, large };
constexpr std::size_t lane_count = 2;
constexpr std::size_t max_chunks = 256;  // per lane
constexpr std::size_t counter_count = 128;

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

struct alignas(4096) Header {
    static constexpr std::uint64_t expected_magic = 0x316d'6165'7274'7377;  // "wstream1"

    std::uint64_t magic;
    std::uint32_t pid;
    Shape shape;
    std::atomic<std::uint64_t> next_sequence;
    std::atomic<std::uint64_t> chunks_freed;  // shows a waiting writer that the reader is at work
    alignas(64) std::array<std::atomic<std::int64_t>, counter_count> counters;
    std::array<std::array<ChunkHeader, max_chunks>, lane_count> chunks;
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
