#include "stream/consumer.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/ids.hpp"

namespace warpwave::stream {

Consumer::Consumer(const std::string& path)
    : file_(path, O_RDWR), mapping_(file_), header_(reinterpret_cast<Header*>(mapping_.data())) {
    if (mapping_.size() < sizeof(Header) || header_->magic != Header::expected_magic) {
        throw Error("'" + path + "' is not a stream of this version of warpwave");
    }
    shape_ = header_->shape;
    pid_ = header_->pid;
    if (shape_[0].chunk_count > max_chunks || shape_[1].chunk_count > max_chunks ||
        file_size(shape_) > mapping_.size()) {
        throw Error("the header of stream '" + path + "' is damaged");
    }
}

std::size_t Consumer::drain(Lane lane, const Accept& accept) {
    // A chunk opened during the scan is left for the next one: an earlier chunk of the same writer
    // may have been opened behind the scan's back.
    const std::uint64_t first_unseen = header_->next_sequence;
    std::vector<std::pair<std::uint64_t, std::size_t>> in_use;
    for (std::size_t index = 0; index < shape_[number(lane)].chunk_count; ++index) {
        const ChunkHeader& chunk = header_->chunks[number(lane)][index];
        const ChunkState state = chunk.state.load(std::memory_order_acquire);
        if (state == ChunkState::free || state == ChunkState::claimed) continue;
        const std::uint64_t sequence = chunk.sequence.load(std::memory_order_relaxed);
        // A sequence number that was never handed out is damage; waiting for it would never end.
        if (sequence < first_unseen || sequence >= header_->next_sequence) {
            in_use.emplace_back(sequence, index);
        }
    }
    std::sort(in_use.begin(), in_use.end());

    std::size_t total = 0;
    for (const auto& [sequence, index] : in_use) total += drain_chunk(number(lane), index, accept);
    return total;
}

std::size_t Consumer::drain_chunk(std::size_t lane, std::size_t index, const Accept& accept) {
    ChunkHeader& chunk = header_->chunks[lane][index];
    std::uint32_t& bytes_read = bytes_read_[lane][index];
    // The state comes first: once it is sealed, the length is final.
    const bool sealed = chunk.state.load(std::memory_order_acquire) == ChunkState::sealed;
    const std::uint32_t committed = chunk.committed_bytes.load(std::memory_order_acquire);

    std::size_t size = 0;
    if (committed >= bytes_read && committed <= shape_[lane].chunk_bytes) {
        size = committed - bytes_read;
        read_runs({mapping_.data() + chunk_offset(shape_, lane, index) + bytes_read, size}, accept);
        bytes_read = committed;
    } else {
        damaged_bytes_ += shape_[lane].chunk_bytes - bytes_read;
        bytes_read = shape_[lane].chunk_bytes;
    }
    if (sealed) {
        bytes_read = 0;
        chunk.state.store(ChunkState::free, std::memory_order_release);
        ++header_->chunks_freed;
    }
    return size;
}

void Consumer::read_runs(std::string_view bytes, const Accept& accept) {
    constexpr std::size_t longest_run_bytes = 8192;  // stays in the nearest cache until accepted
    Frame frame{};
    while (bytes.size() >= sizeof frame) {
        std::memcpy(&frame, bytes.data(), sizeof frame);
        const std::size_t size = framed_size(frame.size_bytes);
        if (size > bytes.size()) break;
        const std::size_t last_start = std::min(bytes.size() - size, longest_run_bytes);
        std::size_t end = size;
        for (; end <= last_start && std::memcmp(&bytes[end], &frame, sizeof frame) == 0;
             end += size) {
            __builtin_prefetch(&bytes[end] + 1024);
        }
        if (!accept({frame.type, frame.size_bytes, end / size, bytes.data()})) break;
        bytes.remove_prefix(end);
    }
    damaged_bytes_ += bytes.size();
}

}  // namespace warpwave::stream
