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
        shape_[0].chunk_bytes % 8 != 0 || file_size(shape_) > mapping_.size()) {
        throw Error("the header of stream '" + path + "' is damaged");
    }
    places_ = bookmark().places;
    damaged_bytes_ = bookmark().damaged_bytes;
}

std::size_t Consumer::drain(Lane lane, const Accept& accept, const std::function<void()>& store) {
    // A chunk opened during the scan is left for the next one: an earlier chunk of the same writer
    // may have been opened behind the scan's back.
    const std::uint64_t first_unseen = header_->next_sequence;
    std::vector<std::pair<std::uint64_t, std::size_t>> in_use;
    for (std::size_t index = 0; index < shape_[number(lane)].chunk_count; ++index) {
        if (are_finished_[number(lane)][index]) continue;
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
    for (const auto& [sequence, index] : in_use) {
        Bookmark::Place& place = places_[number(lane)][index];
        if (place.sequence != sequence) place = {sequence, 0};
        total += drain_chunk(number(lane), index, accept);
        if (store && is_release_due()) store();
    }
    return total;
}

std::size_t Consumer::drain_chunk(std::size_t lane, std::size_t index, const Accept& accept) {
    ChunkHeader& chunk = header_->chunks[lane][index];
    std::uint32_t& bytes_read = places_[lane][index].bytes_read;
    // The state comes first: once it is sealed, the length is final.
    const bool sealed = chunk.state.load(std::memory_order_acquire) == ChunkState::sealed;
    const std::uint32_t committed = chunk.committed_bytes.load(std::memory_order_acquire);

    std::size_t size = 0;
    if (committed >= bytes_read && committed <= shape_[lane].chunk_bytes) {
        size = committed - bytes_read;
        read_runs({mapping_.data() + chunk_offset(shape_, lane, index) + bytes_read, size}, accept);
        bytes_read = committed;
    } else {
        damaged_bytes_ += shape_[lane].chunk_bytes - std::min(bytes_read, shape_[lane].chunk_bytes);
        bytes_read = shape_[lane].chunk_bytes;
    }
    are_finished_[lane][index] = sealed;
    return size;
}

bool Consumer::is_release_due() const {
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
        if (are_finished_[lane].count() >= std::max(shape_[lane].chunk_count / 8, 1U)) return true;
    }
    return false;
}

void Consumer::release(std::string_view note) {
    const std::uint32_t made = header_->bookmarks_made + 1;
    Bookmark& next = header_->bookmarks[made % 2];
    next.places = places_;
    next.damaged_bytes = damaged_bytes_;
    next.note_bytes = static_cast<std::uint32_t>(note.copy(next.note.data(), next.note.size()));
    header_->bookmarks_made = made;

    for (std::size_t lane = 0; lane < lane_count; ++lane) {
        for (std::size_t index = 0; index < shape_[lane].chunk_count; ++index) {
            if (!are_finished_[lane][index]) continue;
            header_->chunks[lane][index].state.store(ChunkState::free, std::memory_order_release);
            ++header_->chunks_freed;
        }
        are_finished_[lane].reset();
    }
}

std::string Consumer::note() const {
    const Bookmark& last = bookmark();
    return {last.note.data(), std::min<std::size_t>(last.note_bytes, last.note.size())};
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
