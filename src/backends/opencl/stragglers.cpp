#include "backends/opencl/stragglers.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "backends/opencl/extensions.hpp"
#include "backends/opencl/gate.hpp"
#include "backends/opencl/queue.hpp"
#include "backends/opencl/sampling.hpp"
#include "backends/opencl/simulator_calls.hpp"
#include "backends/opencl/thread_context.hpp"
#include "base/clock.hpp"
#include "base/process.hpp"
#include "base/thread.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "services/counting/client.hpp"

namespace warpwave::opencl {
namespace {

std::atomic<int> unset_user_events{0};
std::atomic<bool> has_waited_at_exit{false};
std::atomic<bool> is_exiting{false};  // the runtime's own exit handlers may have run
std::atomic<bool> has_watcher{false};
thread_local bool thread_is_known = false;

// A signal handler or callback that calls exit() may have interrupted the runtime or the allocator
// while it held a lock.
bool may_call_runtime_at_exit() { return !is_inside_call() && early_callback_depth == 0; }

bool is_on_this_stack(const void* address) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return true;
    void* lowest = nullptr;
    std::size_t size_bytes = 0;
    pthread_attr_getstack(&attributes, &lowest, &size_bytes);
    pthread_attr_destroy(&attributes);
    return to_word(address) - to_word(lowest) < size_bytes;
}

bool is_mapped(std::uintptr_t start, std::uint64_t size_bytes) {
    const std::uintptr_t first_page = start / getpagesize() * getpagesize();
    return msync(from_word<void*>(first_page), start - first_page + size_bytes, MS_ASYNC) == 0;
}

// At exit, the memory of a pending read may have gone with main's frame, and be in use by exit()
// itself. Heap memory may have been freed too; only a tool is promised the wait in spite of that.
bool may_write_to_lost_memory(const Command& command) {
    const Node* node = std::get_if<Node>(&command.contents);
    const auto* copy =
        node != nullptr ? std::get_if<records::MemoryCopy>(&node->what.event) : nullptr;
    if (copy == nullptr || copy->destination != AgentId::host) return false;
    const Word address = node->what.destination_address;
    const bool is_static = !library_holding(from_word<const void*>(address)).empty();
    if (is_static) return false;
    return !runtime::expects_tools() || is_on_this_stack(from_word<const void*>(address)) ||
           !is_mapped(address, copy->size_bytes);
}

std::size_t slowed_command_count() {
    return Gate::closed_count() + (counters::Client::any_exists() ? simulated_command_count() : 0);
}

void wait_for_commands() {
    constexpr std::uint64_t patience_behind_user_event_ns = 500 * ns_per_ms;
    std::uint64_t patience_ns = runtime::stall_ns();
    if (has_unset_user_events()) patience_ns = std::min(patience_ns, patience_behind_user_event_ns);
    const std::uint64_t exit_ns = boottime_ns();
    // Other threads may go on enqueueing.
    const auto is_from_before = [&](const Command& command) {
        return command.enqueued_ns < exit_ns;
    };

    collect_everywhere(Queue::Effort::exhaustive);
    if (has_waited_at_exit && any_command_in_flight(may_write_to_lost_memory)) return;
    for (const auto& queue : busy_queues()) {
        if (!queue->is_simulated()) queue->flush();
    }
    std::uint64_t deadline_ns = exit_ns + patience_ns;
    std::size_t fewest_held = slowed_command_count();
    while (any_command_in_flight(is_from_before) && boottime_ns() < deadline_ns) {
        run_simulated_commands();
        sleep_ns(ns_per_ms);
        collect_everywhere(Queue::Effort::exhaustive);
        // A backlog that is of our own making gets all the time that it needs.
        if (const std::size_t held = slowed_command_count(); held < fewest_held) {
            fewest_held = held;
            deadline_ns = boottime_ns() + patience_ns;
        }
    }
}

// exit() destroys the calling thread's objects before it runs any handler, so this is the last
// moment at which the runtime is whole. Waiting any later crashes PoCL while it compiles a kernel.
struct WaitAtExit {
    ~WaitAtExit() { wait_at_exit(); }
};

void collect_at_exit() {
    constexpr int most_pauses = 100;
    const NoCancellation no_cancellation;
    is_exiting = true;
    for (int pause = 0; has_watcher && pause < most_pauses; ++pause) sleep_ns(ns_per_ms);
    if (!may_call_runtime_at_exit()) return;
    runtime::guarded([] { collect_everywhere(Queue::Effort::exhaustive); });
    runtime::guarded(finish_sampling);
}

bool released_queue_is_busy() {
    const auto queues = busy_queues();
    return std::any_of(queues.begin(), queues.end(),
                       [](const auto& queue) { return queue->is_released(); });
}

void watch() {
    // A queue may be released between the last look and the end of the thread.
    do {
        while (!is_exiting && released_queue_is_busy()) {
            collect_everywhere(Queue::Effort::opportunistic);
            sleep_ns(ns_per_ms);
        }
        has_watcher = false;
    } while (!is_exiting && released_queue_is_busy() && !has_watcher.exchange(true));
}

}  // namespace

void arm_exit_drain() {
    // On any other thread the destructor would also run when just that thread ends.
    if (!std::exchange(thread_is_known, true) && gettid() == getpid()) {
        static thread_local const WaitAtExit waits_at_exit;
    }
    // Handlers run in reverse, so this one is registered after the runtime's own.
    static std::atomic<bool> has_handler{false};
    if (!has_handler && !busy_queues().empty() && !has_handler.exchange(true)) {
        std::atexit(collect_at_exit);
    }
}

void wait_at_exit() {
    const NoCancellation no_cancellation;
    if (has_waited_at_exit.exchange(true) || !may_call_runtime_at_exit()) return;
    runtime::guarded(wait_for_commands);
    runtime::guarded(finish_sampling);
}

void watch_released_queues() {
    if (is_exiting || !released_queue_is_busy() || has_watcher.exchange(true)) return;
    runtime::start_thread("warpwave-opencl", [] { runtime::guarded(watch); });
}

void collect_stragglers(Queue::Effort effort) {
    if (is_exiting) return;
    if (counters::is_waiting_for_results()) run_simulated_commands();
    collect_everywhere(effort);
}

void await_stragglers(bool is_at_exit) {
    if (is_exiting || early_callback_depth > 0) return;
    if (!is_at_exit && !has_waited_at_exit) wait_for_commands();
    if (!is_at_exit || may_call_runtime_at_exit()) collect_everywhere(Queue::Effort::complete);
}

bool runtime_may_be_gone() { return is_exiting; }

bool may_ask_runtime() {
    return has_waited_at_exit ? may_call_runtime_at_exit() : early_callback_depth == 0;
}

void count_unset_user_events(int change) { unset_user_events += change; }

bool has_unset_user_events() { return unset_user_events > 0; }

void forget_stragglers_in_child() {
    has_watcher = false;
    thread_is_known = false;  // the forking thread is the main one now
}

}  // namespace warpwave::opencl
