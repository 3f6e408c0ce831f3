#include "sdk/record_store.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace warpwave::sdk {
namespace {

// Partly filled blocks, one for each lane and one more while it is taken, waste at most an
// eighth of the capacity.
std::size_t block_bytes_for(std::size_t capacity_bytes) {
    return std::clamp<std::size_t>(capacity_bytes / 128, 1 << 10, 64 << 10);
}

std::size_t lane_count_for(std::size_t capacity_bytes) {
    const std::size_t most = capacity_bytes / (16 * block_bytes_for(capacity_bytes));
    return std::bit_floor(std::clamp<std::size_t>(most, 1, 64));
}

}  // namespace

RecordStore::RecordStore(std::size_t capacity_bytes, std::size_t watermark_bytes)
    : capacity_bytes_(capacity_bytes),
      watermark_bytes_(watermark_bytes),
      block_bytes_(block_bytes_for(capacity_bytes)),
      lane_mask_(lane_count_for(capacity_bytes) - 1),
      lanes_(lane_mask_ + 1) {}

RecordStore::~RecordStore() { close(); }

// Taken records use up memory, but a little of that is forgiven: a small buffer, or one whose
// watermark is its size, would otherwise hold up its writers throughout every delivery.
std::size_t RecordStore::room_bytes() const {
    constexpr std::size_t forgiven_bytes = 32 << 10;
    const std::size_t counted_bytes = taken_bytes_ - std::min(taken_bytes_, forgiven_bytes);
    return capacity_bytes_ - std::min(counted_bytes, capacity_bytes_);
}

// How much the lanes can hold before anything has to be decided.
std::size_t RecordStore::bytes_without_event() const {
    if (has_reached_watermark_) return room_bytes();
    return std::min(room_bytes(), std::max<std::size_t>(watermark_bytes_, 1) - 1);
}

void RecordStore::revoke_quota(Lane& lane) {
    const std::lock_guard lock(lane.lock);
    granted_bytes_ -= std::exchange(lane.quota_bytes, 0);
}

void RecordStore::add_block(Lane& lane) {
    Block* block = spare_blocks_;
    if (block != nullptr) {
        spare_blocks_ = block->next;
    } else {
        block = static_cast<Block*>(::operator new(sizeof(Block) + block_bytes_));
    }
    block->next = nullptr;
    if (lane.last != nullptr) lane.last->end_of_records = lane.next;
    (lane.last != nullptr ? lane.last->next : lane.first) = block;
    lane.last = block;
    lane.next = block->records();
    lane.end = lane.next + block_bytes_;
}

RecordStore::Outcome RecordStore::add(Label label, const void* payload, bool may_exceed_capacity) {
    const std::size_t size_bytes = label.size_bytes();
    Lane& lane = own_lane();
    const std::lock_guard lock(mutex_);
    if (is_closed_) return Outcome::closed;
    revoke_quota(lane);
    if (granted_bytes_ + size_bytes > bytes_without_event()) {
        for (Lane& other : lanes_) revoke_quota(other);
    }
    const bool fits = granted_bytes_ + size_bytes <= room_bytes();
    if (!fits && granted_bytes_ > 0 && !may_exceed_capacity) {
        ++refusal_count_;
        return Outcome::full;
    }

    const std::lock_guard lane_lock(lane.lock);
    if (!lane.has_room(size_bytes)) add_block(lane);
    std::memcpy(lane.append(label, size_bytes), payload, size_bytes);
    granted_bytes_ += size_bytes;
    const bool is_at_watermark = !has_reached_watermark_ && granted_bytes_ >= watermark_bytes_ &&
                                 watermark_bytes_ <= capacity_bytes_;
    has_reached_watermark_ = has_reached_watermark_ || is_at_watermark;

    // Half, so that the other lanes need not take it back at once.
    const std::size_t limit = std::max(bytes_without_event(), granted_bytes_);
    lane.quota_bytes = std::min(block_bytes_, (limit - granted_bytes_) / 2);
    granted_bytes_ += lane.quota_bytes;
    return is_at_watermark ? Outcome::stored_at_watermark : Outcome::stored;
}

void RecordStore::wait_for_generation_after(std::uint64_t generation) {
    std::unique_lock lock(mutex_);
    room_was_made_.wait(lock, [&] { return generation_ != generation; });
}

// With no quota, the lane's threads wait for the mutex. So what is detached from all lanes under
// one lock holds no record without those that came before it.
RecordStore::Block* RecordStore::detach(Lane& lane) {
    const std::lock_guard lock(lane.lock);
    granted_bytes_ -= std::exchange(lane.quota_bytes, 0);
    if (lane.last != nullptr) lane.last->end_of_records = lane.next;
    lane.next = lane.end = nullptr;
    lane.last = nullptr;
    return std::exchange(lane.first, nullptr);
}

void RecordStore::move_first_block(Block*& from, Block*& to) {
    Block* const block = std::exchange(from, from->next);
    block->next = std::exchange(to, block);
}

void RecordStore::free_blocks(Block* first) {
    while (first != nullptr) ::operator delete(std::exchange(first, first->next));
}

bool RecordStore::close() {
    const std::lock_guard lock(mutex_);
    if (taken_bytes_ > 0) return false;
    is_closed_ = true;
    for (Lane& lane : lanes_) free_blocks(detach(lane));
    free_blocks(std::exchange(spare_blocks_, nullptr));
    granted_bytes_ = 0;
    ++generation_;
    room_was_made_.notify_all();
    return true;
}

RecordStore::Taken::Taken(RecordStore& store) : store_(store) {
    cursors_.reserve(store.lanes_.size());
    const std::lock_guard lock(store.mutex_);
    for (Lane& lane : store.lanes_) {
        if (Block* const first = store.detach(lane)) cursors_.push_back({first, first->records()});
    }
    store.taken_bytes_ += std::exchange(store.granted_bytes_, 0);
    store.has_reached_watermark_ = false;
}

RecordStore::Taken::~Taken() {
    while (!is_empty()) next();
    release_read_records();
}

void RecordStore::Taken::release_read_records() {
    {
        const std::lock_guard lock(store_.mutex_);
        while (read_blocks_ != nullptr) move_first_block(read_blocks_, store_.spare_blocks_);
        store_.taken_bytes_ -= std::exchange(read_bytes_, 0);
        ++store_.generation_;
    }
    store_.room_was_made_.notify_all();
}

void RecordStore::Taken::move_to_next_block(Cursor& cursor) {
    move_first_block(cursor.block, read_blocks_);
    if (cursor.block != nullptr) {
        cursor.place = cursor.block->records();
    } else {
        cursor = cursors_.back();
        cursors_.pop_back();
    }
}

}  // namespace warpwave::sdk
