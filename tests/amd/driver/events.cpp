#include "events.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <span>

namespace stand_in {

int Events::create(kfd_ioctl_create_event_args& request) {
    const std::lock_guard lock(mutex_);
    // Zero means no event.
    const auto unused = std::find_if(events_.begin() + 1, events_.end(),
                                     [](const Event& event) { return !event.exists; });
    if (unused == events_.end()) return ENOSPC;
    *unused = {.exists = true, .resets_itself = request.auto_reset != 0};
    request.event_id = static_cast<uint32_t>(unused - events_.begin());
    request.event_slot_index = request.event_trigger_data = request.event_id;
    request.event_page_offset = 4096;
    return 0;
}

int Events::destroy(uint32_t id) {
    const std::lock_guard lock(mutex_);
    if (!exists(id)) return EINVAL;
    wake_waiters(id);
    events_[id] = {};
    return 0;
}

int Events::set(uint32_t id) {
    const std::lock_guard lock(mutex_);
    if (!exists(id)) return EINVAL;
    const bool was_awaited = wake_waiters(id);
    events_[id].is_set = !(was_awaited && events_[id].resets_itself);
    return 0;
}

int Events::reset(uint32_t id) {
    const std::lock_guard lock(mutex_);
    if (!exists(id)) return EINVAL;
    events_[id].is_set = false;
    return 0;
}

int Events::wait(kfd_ioctl_wait_events_args& request) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const std::span wanted(reinterpret_cast<const kfd_event_data*>(request.events_ptr),
                           request.num_events);
    std::unique_lock lock(mutex_);
    Waiter waiter;
    for (const kfd_event_data& data : wanted) {
        if (!exists(data.event_id)) return EINVAL;
        Event& event = events_[data.event_id];
        if (event.is_set) {
            waiter.has_seen_one = true;
            event.is_set = !event.resets_itself;
        } else {
            waiter.pending.insert(data.event_id);
        }
    }
    // This version of the driver has no event ages. Without them, one of two threads that wait for
    // a signal can take the other's wake-up, as when ROCr 6.3 destroys a queue. After a timeout the
    // runtimes look at their signals again.
    constexpr uint32_t longest_wait_ms = 200;
    waiters_.push_back(&waiter);
    const bool is_complete = waiter.wake.wait_for(
        lock, std::chrono::milliseconds(std::min(request.timeout, longest_wait_ms)),
        [&] { return request.wait_for_all != 0 ? waiter.pending.empty() : waiter.has_seen_one; });
    waiters_.remove(&waiter);
    request.wait_result = is_complete ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
    return 0;
}

bool Events::wake_waiters(uint32_t id) {
    bool was_awaited = false;
    for (Waiter* waiter : waiters_) {
        if (waiter->pending.erase(id) == 0) continue;
        was_awaited = waiter->has_seen_one = true;
        waiter->wake.notify_one();
    }
    return was_awaited;
}

}  // namespace stand_in
