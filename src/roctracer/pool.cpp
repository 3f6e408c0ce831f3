#include "roctracer/pool.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/process.hpp"
#include "roctracer/boundary.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::roctracer {
namespace {

constexpr std::size_t record_bytes = sizeof(activity_record_t);
constexpr std::size_t least_capacity = 2;  // a call's record and that of its external id
constexpr std::size_t backlog_bytes = 16 << 20;

constinit std::mutex mutex;
constinit thread_local Pool* own_pool = nullptr;  // on a pool's thread

}  // namespace

Pool::Pool(const roctracer_properties_t& properties)
    : properties_(properties),
      capacity_(std::max(properties.buffer_size / record_bytes, least_capacity)) {}

Pool& Pool::open(const roctracer_properties_t& properties) {
    std::unique_ptr<Pool> pool(new Pool(properties));
    const std::size_t bytes = pool->capacity_ * record_bytes;
    pool->resize_buffer(bytes);
    if (pool->buffer_ == nullptr) {
        throw Failure(ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION,
                      "cannot allocate a pool's buffer of " + std::to_string(bytes) + " bytes");
    }
    try {
        // The tool's library may be unloaded while the pool has records for it.
        if (properties.buffer_callback_fun != nullptr) {
            keep_loaded(reinterpret_cast<const void*>(properties.buffer_callback_fun));
        }
        const Lock lock(mutex);
        pool->start_thread();
    } catch (const std::exception&) {
        pool->resize_buffer(0);
        throw;
    }
    return *pool.release();
}

void Pool::resize_buffer(std::size_t bytes) {
    if (properties_.alloc_fun != nullptr) {
        return call_tool([&] { properties_.alloc_fun(&buffer_, bytes, properties_.alloc_arg); });
    }
    std::free(buffer_);
    buffer_ = bytes > 0 ? static_cast<char*>(std::malloc(bytes)) : nullptr;
}

// A forked child has none until it needs one.
void Pool::start_thread() {
    if (has_thread_) return;
    start_background_thread("warpwave-pool", [this] { run(); });
    has_thread_ = true;
}

void Pool::add(std::span<const activity_record_t> records) {
    const Lock lock(mutex);
    if (is_closed_ || properties_.buffer_callback_fun == nullptr) return;
    if (filling_.size() + records.size() > capacity_) seal();
    filling_.reserve(capacity_);
    filling_.insert(filling_.end(), records.begin(), records.end());
    if (filling_.size() == capacity_) seal();
}

void Pool::seal() {
    if (filling_.empty()) return;
    sealed_.push_back(std::exchange(filling_, {}));
    ++steps_asked_;
    if ((sealed_.size() - 1) * capacity_ * record_bytes >= backlog_bytes) is_behind_ = true;
    has_changed_.notify_all();
    start_thread();
}

void Pool::wait_for_room() {
    if (!is_behind_) return;
    const NoCancellation no_cancellation;
    Lock lock(mutex);
    const auto may_go_on = [this] { return !is_behind_ || is_stalled_; };
    if (!has_changed_.wait_for(lock, runtime::stall_limit(), may_go_on)) is_stalled_ = true;
}

// A callback does not wait for one that is itself waiting, which includes its own.
void Pool::catch_up(Lock& lock) {
    const std::uint64_t goal = steps_asked_;
    if (own_pool != nullptr) own_pool->is_flushing_ = true;
    if (own_pool == nullptr || !is_flushing_) {
        has_changed_.wait(lock, [&] { return steps_done_ >= goal; });
    }
    if (own_pool != nullptr) own_pool->is_flushing_ = false;
}

void Pool::flush() {
    Lock lock(mutex);
    seal();
    catch_up(lock);
}

void Pool::close() {
    Lock lock(mutex);
    seal();
    start_thread();
    is_closed_ = true;
    ++steps_asked_;
    has_changed_.notify_all();
    catch_up(lock);
}

void Pool::flush_at_exit() {
    Lock lock(mutex);
    seal();
    for (const std::uint64_t goal = steps_asked_; own_pool != this && steps_done_ < goal;) {
        const std::uint64_t done = steps_done_;
        if (has_changed_.wait_for(lock, runtime::stall_limit(), [&] { return steps_done_ > done; }))
            continue;
        lock.unlock();
        return runtime::warn("a roctracer pool's last records are lost: its callback is stuck");
    }
}

void Pool::run() {
    own_pool = this;
    for (bool is_last = false; !is_last;) {
        Lock lock(mutex);
        has_changed_.wait(lock, [this] { return !sealed_.empty() || is_closed_; });
        is_last = sealed_.empty();
        const Batch batch = is_last ? Batch{} : std::move(sealed_.front());
        if (!is_last) sealed_.pop_front();
        lock.unlock();

        if (is_last) {
            resize_buffer(0);
        } else {
            const std::size_t bytes = batch.size() * record_bytes;
            std::memcpy(buffer_, batch.data(), bytes);
            call_tool([&] {
                properties_.buffer_callback_fun(buffer_, buffer_ + bytes,
                                                properties_.buffer_callback_arg);
            });
        }

        lock.lock();
        ++steps_done_;
        is_stalled_ = false;
        if (sealed_.size() * capacity_ * record_bytes < backlog_bytes) is_behind_ = false;
        has_changed_.notify_all();
    }
}

void Pool::before_fork() { mutex.lock(); }

void Pool::after_fork() { mutex.unlock(); }

// They are the parent's to deliver.
void Pool::forget_records_in_child() {
    std::construct_at(&has_changed_);
    filling_.clear();
    sealed_.clear();
    has_thread_ = own_pool == this;
    steps_asked_ = steps_done_ + (has_thread_ ? 1 : 0);
    is_behind_ = is_stalled_ = is_flushing_ = false;
}

}  // namespace warpwave::roctracer
