#pragma once

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <span>
#include <vector>

namespace warpwave::sdk {

// The records of one buffer, which many threads add and one takes.
//
// A thread writes to a lane that it shares with few others, if any, within a quota of bytes. Quotas
// never add up to the watermark or the capacity, so both are exact though most additions see only
// their lane. Taking merges the lanes by the records' stamps.
class RecordStore {
  public:
    // What precedes each record.
    struct Label {
        Label(unsigned record_category, unsigned record_kind, std::size_t size_bytes,
              std::uint64_t ticks)
            : bits_(ticks / 4 << 16 | record_category << 14 | record_kind << 7 | size_bytes / 8) {}

        unsigned category() const { return bits_ >> 14 & 0x3; }
        unsigned kind() const { return bits_ >> 7 & 0x7f; }
        std::size_t size_bytes() const { return (bits_ & 0x7f) * 8; }

        // Stamps wrap around, so this holds for records less than about two days apart.
        bool is_before(Label other) const {
            return static_cast<std::int64_t>(bits_ - other.bits_) < 0;
        }

      private:
        std::uint64_t bits_;
    };
    static constexpr std::size_t max_record_bytes = 0x7f * 8;

    struct Record {
        Label label;
        void* payload;
    };

    enum class Outcome : std::uint8_t { stored, stored_at_watermark, full, closed };

    class Taken;

    RecordStore(std::size_t capacity_bytes, std::size_t watermark_bytes);
    RecordStore(const RecordStore&) = delete;
    RecordStore& operator=(const RecordStore&) = delete;
    ~RecordStore();

    // Builds `make()` in place. False if it takes add() to decide.
    [[gnu::always_inline]] bool try_add(Label label, const auto& make) {
        using Payload = decltype(make());
        static_assert(sizeof(Payload) % 8 == 0 && sizeof(Payload) <= max_record_bytes);
        Lane& lane = own_lane();
        const std::lock_guard lock(lane.lock);
        if (lane.quota_bytes < sizeof(Payload) || !lane.has_room(sizeof(Payload))) return false;
        lane.quota_bytes -= sizeof(Payload);
        new (lane.append(label, sizeof(Payload))) Payload(make());
        return true;
    }

    // It is never full while no record waits, so the count of drops always has one to go with.
    Outcome add(Label label, const void* payload, bool may_exceed_capacity);

    // How often add() has found it full.
    std::uint64_t refusal_count() const { return refusal_count_; }

    // How often room has been made. Read it before add(), to wait for a change after it.
    std::uint64_t generation() const { return generation_; }
    void wait_for_generation_after(std::uint64_t generation);

    // Discards the records, and refuses more. False, changing nothing, while some are taken.
    bool close();
    bool is_closed() const { return is_closed_; }

    std::size_t capacity_bytes() const { return capacity_bytes_; }
    std::size_t watermark_bytes() const { return watermark_bytes_; }

  private:
    // Held for a few stores. A mutex would add a fifth to the cost of a traced call.
    class SpinLock {
      public:
        void lock() {
            while (is_held_.exchange(true, std::memory_order_acquire)) sched_yield();
        }
        void unlock() { is_held_.store(false, std::memory_order_release); }

      private:
        std::atomic<bool> is_held_{false};
    };

    // Its records follow it.
    struct Block {
        Block* next;
        std::byte* end_of_records;

        std::byte* records() { return reinterpret_cast<std::byte*>(this + 1); }
    };

    struct alignas(128) Lane {
        bool has_room(std::size_t size_bytes) const {
            return static_cast<std::size_t>(end - next) >= sizeof(Label) + size_bytes;
        }

        // Gives the place for the record.
        void* append(Label label, std::size_t size_bytes) {
            Label* const place = new (next) Label(label);
            next += sizeof label + size_bytes;
            // The memory was last read by the callback thread, so it is in another core's cache.
            __builtin_prefetch(next + 384, 1);
            __builtin_prefetch(next + 448, 1);
            return place + 1;
        }

        SpinLock lock;
        std::size_t quota_bytes = 0;
        std::byte* next = nullptr;
        std::byte* end = nullptr;
        Block* first = nullptr;
        Block* last = nullptr;
    };

    Lane& own_lane() {
        if (thread_number == 0) [[unlikely]] {
            thread_number = ++last_thread_number;
        }
        return lanes_[thread_number & lane_mask_];
    }

    // These need the mutex, which is taken before a lane's lock.
    std::size_t room_bytes() const;
    std::size_t bytes_without_event() const;
    void revoke_quota(Lane& lane);
    void add_block(Lane& lane);
    Block* detach(Lane& lane);
    static void move_first_block(Block*& from, Block*& to);
    static void free_blocks(Block* first);

    static inline std::atomic<unsigned> last_thread_number{0};
    static inline constinit thread_local unsigned thread_number [[gnu::tls_model("initial-exec")]] =
        0;

    const std::size_t capacity_bytes_;
    const std::size_t watermark_bytes_;
    const std::size_t block_bytes_;
    const std::size_t lane_mask_;
    std::vector<Lane> lanes_;

    alignas(128) std::mutex mutex_;
    std::condition_variable room_was_made_;
    std::size_t granted_bytes_ = 0;  // of the records in the lanes, and of their quotas
    std::size_t taken_bytes_ = 0;
    bool has_reached_watermark_ = false;
    Block* spare_blocks_ = nullptr;
    std::atomic<std::uint64_t> generation_{0};
    std::atomic<std::uint64_t> refusal_count_{0};
    std::atomic<bool> is_closed_{false};
};

// All the records that a store held at one moment. They take up its room until released.
class RecordStore::Taken {
  public:
    explicit Taken(RecordStore& store);
    Taken(const Taken&) = delete;
    Taken& operator=(const Taken&) = delete;
    ~Taken();

    bool is_empty() const { return cursors_.empty(); }

    // The earliest record that is left.
    Record next() {
        Cursor* earliest = cursors_.data();
        for (Cursor& other : std::span(cursors_).subspan(1)) {
            if (other.label().is_before(earliest->label())) earliest = &other;
        }
        const Record record{earliest->label(), earliest->place + sizeof(Label)};
        earliest->place += sizeof(Label) + record.label.size_bytes();
        read_bytes_ += record.label.size_bytes();
        __builtin_prefetch(earliest->place + 1024);
        if (earliest->place == earliest->block->end_of_records) move_to_next_block(*earliest);
        return record;
    }

    // Gives the store back the room of the records read so far, which ends their life.
    void release_read_records();

  private:
    struct Cursor {
        Block* block;
        std::byte* place;

        Label label() const { return *reinterpret_cast<const Label*>(place); }
    };

    void move_to_next_block(Cursor& cursor);

    RecordStore& store_;
    std::vector<Cursor> cursors_;
    std::size_t read_bytes_ = 0;
    Block* read_blocks_ = nullptr;
};

}  // namespace warpwave::sdk
