#include "stream/producer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/ids.hpp"
#include "base/thread.hpp"

namespace warpwave::stream {
namespace {

bool shrink(Shape& shape) {
    constexpr std::uint32_t fewest_small_chunks = 4;
    auto& [small, large] = shape;
    if (small.chunk_count <= fewest_small_chunks) return false;
    small.chunk_count /= 2;
    large.chunk_count = (large.chunk_count + 1) / 2;
    return true;
}

File create_file(const std::string& path, Shape& shape) {
    File file(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    while (const int error = file.reserve(file_size(shape))) {
        if (ftruncate(file.descriptor(), 0) == 0 && shrink(shape)) continue;
        unlink(path.c_str());
        errno = error;
        throw_errno("make room for", path);
    }
    // The mapping keeps the lock, so the program sees no descriptor of ours.
    file.lock();
    return file;
}

std::string unready(const std::string& path) { return path + ".new"; }

}  // namespace

Producer::Producer(const std::string& path, Options options)
    : options_(std::move(options)),
      mapping_(create_file(unready(path), options_.shape)),
      header_(reinterpret_cast<Header*>(mapping_.data())) {
    header_->magic = Header::expected_magic;
    header_->pid = getpid();
    header_->shape = options_.shape;
    if (std::rename(unready(path).c_str(), path.c_str()) != 0) throw_errno("create", path);
}

// Takes the first free chunk, so that a stream that is drained in time stays in a few warm pages.
Producer::Chunk Producer::try_open_chunk(std::size_t lane) {
    for (std::size_t index = 0; index < shape()[lane].chunk_count; ++index) {
        ChunkHeader& chunk = header_->chunks[lane][index];
        ChunkState state = chunk.state.load(std::memory_order_relaxed);
        if (state != ChunkState::free) continue;
        if (!chunk.state.compare_exchange_strong(state, ChunkState::claimed)) continue;
        chunk.committed_bytes.store(0, std::memory_order_relaxed);
        chunk.sequence.store(header_->next_sequence++, std::memory_order_relaxed);
        chunk.state.store(ChunkState::open, std::memory_order_release);
        return {&chunk, mapping_.data() + chunk_offset(shape(), lane, index)};
    }
    return {};
}

Producer::Chunk Producer::open_chunk(std::size_t lane) {
    constexpr std::uint64_t pause_ns = 200'000;
    constexpr std::uint64_t life_check_interval_ns = 20 * ns_per_ms;
    const ErrnoGuard errno_guard;
    const NoCancellation no_cancellation;

    // Pauses are summed instead of reading a clock, so time spent suspended does not count.
    std::uint64_t stalled_ns = 0;
    std::uint64_t freed = header_->chunks_freed;
    while (true) {
        if (freed == gave_up_at_[lane]) return {};
        if (const Chunk chunk = try_open_chunk(lane); chunk.data != nullptr) return chunk;
        const bool check_life = stalled_ns > 0 && stalled_ns % life_check_interval_ns == 0;
        if (stalled_ns >= options_.max_stall_ns || (check_life && !options_.reader_is_alive())) {
            gave_up_at_[lane] = freed;
            return {};
        }
        const std::uint64_t before_ns = boottime_ns();
        sleep_ns(pause_ns);
        header_->waited_ns += boottime_ns() - before_ns;
        const std::uint64_t freed_before = std::exchange(freed, header_->chunks_freed);
        stalled_ns = freed == freed_before ? stalled_ns + pause_ns : 0;
    }
}

bool Writer::write(std::uint32_t type, const void* record, std::uint32_t size_bytes) {
    const auto fill = [&](char* place) { std::memcpy(place, record, size_bytes); };
    return append(type, size_bytes, fill) ||
           (move_to_new_chunk(size_bytes) && append(type, size_bytes, fill));
}

bool Writer::move_to_new_chunk(std::uint32_t size_bytes) {
    const std::uint32_t chunk_bytes = producer_.shape()[number(lane_)].chunk_bytes;
    if (framed_size(size_bytes) > chunk_bytes) return false;
    seal();
    chunk_ = producer_.open_chunk(number(lane_));
    if (chunk_.data == nullptr) return false;
    capacity_ = chunk_bytes;
    return true;
}

void Writer::seal() {
    used_ = capacity_ = 0;
    if (ChunkHeader* header = std::exchange(chunk_, {}).header) {
        header->state.store(ChunkState::sealed, std::memory_order_release);
    }
}

}  // namespace warpwave::stream
