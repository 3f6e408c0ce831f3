#include "services/counting/chore.hpp"

#include <utility>

#include "base/clock.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::counters {

void Chore::prepare() {
    std::unique_lock lock(mutex_);
    if (std::exchange(has_thread_, true)) return;
    lock.unlock();
    try {
        runtime::start_thread(name_, [this] { run(); });
    } catch (const std::exception&) {
        lock.lock();
        has_thread_ = false;
        throw;
    }
}

void Chore::wake() {
    const std::lock_guard lock(mutex_);
    has_work_ = true;
    is_woken_.notify_one();
}

void Chore::run() {
    while (true) {
        std::unique_lock lock(mutex_);
        is_woken_.wait(lock, [this] { return std::exchange(has_work_, false); });
        lock.unlock();
        for (bool has_more = true; has_more;) {
            sleep_ns(period_ns_);
            runtime::guarded([&] { has_more = task_(); });
        }
    }
}

}  // namespace warpwave::counters
