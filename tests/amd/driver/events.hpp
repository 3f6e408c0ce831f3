#pragma once

#include <linux/kfd_ioctl.h>

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <set>
#include <vector>

namespace stand_in {

// The driver's events, on which the runtimes sleep until a signal changes. Functions that return
// a number return zero or an errno.
class Events {
  public:
    int create(kfd_ioctl_create_event_args& request);
    int destroy(uint32_t id);
    int set(uint32_t id);
    int reset(uint32_t id);
    int wait(kfd_ioctl_wait_events_args& request);

  private:
    struct Event {
        bool exists = false;
        bool resets_itself = false;
        bool is_set = false;
    };

    struct Waiter {
        std::set<uint32_t> pending;
        bool has_seen_one = false;
        std::condition_variable wake;
    };

    bool exists(uint32_t id) const { return id < events_.size() && events_[id].exists; }
    bool wake_waiters(uint32_t id);

    std::mutex mutex_;
    std::vector<Event> events_{KFD_SIGNAL_EVENT_LIMIT};
    std::list<Waiter*> waiters_;
};

}  // namespace stand_in
