#include "backends/opencl/exit_drain.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "backends/opencl/queue.hpp"
#include "base/clock.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::opencl {
namespace {

std::atomic<int> unset_user_events{0};

// A forked child has none of the runtime's threads, and must not touch it.
const pid_t owner = getpid();

void wait_for_commands() {
    constexpr std::uint64_t patience_behind_user_event_ns = 500 * ns_per_ms;
    std::uint64_t patience_ns = runtime::settings().max_stall_ns;
    if (unset_user_events > 0) patience_ns = std::min(patience_ns, patience_behind_user_event_ns);
    const std::uint64_t deadline_ns = boottime_ns() + patience_ns;

    for (const auto& queue : busy_queues()) queue->flush();
    while (true) {
        collect_everywhere(Queue::Effort::exhaustive);
        if (busy_queues().empty() || boottime_ns() >= deadline_ns) return;
        sleep_ns(ns_per_ms);
    }
}

// exit() destroys the calling thread's objects before it runs any handler, so this is the last
// moment at which the runtime is whole. Waiting any later crashes PoCL while it compiles a kernel.
struct WaitAtExit {
    ~WaitAtExit() {
        if (getpid() == owner) runtime::guarded(wait_for_commands);
    }
};

void collect_at_exit() {
    if (getpid() != owner) return;
    runtime::guarded([] { collect_everywhere(Queue::Effort::exhaustive); });
}

}  // namespace

void arm_exit_drain() {
    // On any other thread the destructor would also run when just that thread ends.
    static thread_local bool thread_is_known = false;
    if (!std::exchange(thread_is_known, true) && gettid() == getpid()) {
        static thread_local const WaitAtExit wait_at_exit;
    }
    // Handlers run in reverse, so this one is registered after the runtime's own.
    static std::atomic<bool> has_handler{false};
    if (!has_handler && !busy_queues().empty() && !has_handler.exchange(true)) {
        std::atexit(collect_at_exit);
    }
}

void count_unset_user_events(int change) { unset_user_events += change; }

}  // namespace warpwave::opencl
