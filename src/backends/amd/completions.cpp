#include "backends/amd/completions.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "backends/amd/copies.hpp"
#include "backends/amd/meter.hpp"
#include "backends/amd/queue.hpp"
#include "backends/amd/replayer.hpp"
#include "backends/amd/sampler.hpp"
#include "base/clock.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::amd {
namespace {

constinit thread_local int locks_held [[gnu::tls_model("initial-exec")]] = 0;

// ROCr's own thread for such things also runs the program's callbacks, which may block.
struct Thread {
    std::atomic<bool> is_claimed{false};
    std::atomic<bool> is_running{false};
    std::atomic<bool> is_idle{false};  // it sleeps until it is woken
    std::atomic<bool> must_end{false};
    std::atomic<std::uint64_t> alarm{0};  // a signal, which is 0 to wake it
};
constinit Thread thread;

constinit thread_local bool is_our_thread [[gnu::tls_model("initial-exec")]] = false;

std::atomic<bool> has_waited_at_exit{false};

constexpr std::uint64_t pause_between_polls_ns = 10 * ns_per_ms;

// The program waits for the signals that we forward, and held kernels for their turn. Other work
// only needs to be recorded in time.
void sleep_until_needed() {
    std::vector<hsa_signal_t> signals = signals_of_oldest_copies();
    for (const auto& queue : all_queues()) queue->append_awaited_signals(signals);
    signals.push_back({thread.alarm});
    std::vector<hsa_signal_value_t> values(signals.size(), 1);
    for (const auto& [signal, steps] : HeldRuns::awaited_signals()) {
        signals.push_back(signal);
        values.push_back(2 - steps);
    }
    std::vector conditions(signals.size(), HSA_SIGNAL_CONDITION_LT);
    hsa_signal_value_t value = 0;
    const std::uint64_t timeout =
        thread.is_idle ? UINT64_MAX : to_system_ticks(pause_between_polls_ns);
    HSA_AMD(hsa_amd_signal_wait_any)
    (static_cast<std::uint32_t>(signals.size()), signals.data(), conditions.data(), values.data(),
     timeout, HSA_WAIT_STATE_BLOCKED, &value);
}

void watch() {
    is_our_thread = true;
    bool was_woken = true;
    std::uint64_t next_poll_ns = 0;
    while (!thread.must_end) {
        const bool is_poll = boottime_ns() >= next_poll_ns;
        if (is_poll) next_poll_ns = boottime_ns() + pause_between_polls_ns;
        collect_finished_work(is_poll ? Look::thorough : Look::quick);
        trim_signal_pool();
        // A wake-up costs the program a system call, so we do not go idle between launches.
        thread.is_idle = !was_woken;
        if (work_in_flight > 0) thread.is_idle = false;
        runtime::guarded(sleep_until_needed);
        was_woken = HSA_CORE(hsa_signal_exchange_scacq_screl)({thread.alarm}, 1) == 0;
    }
    thread.is_running = false;
}

void await_work_at_exit() {
    runtime::guarded([] { await_work(true); });
}

// Handlers run in reverse, so ours is registered after those that take HIP apart.
void start_thread() {
    [[maybe_unused]] static const int is_registered = std::atexit(await_work_at_exit);
    try {
        hsa_signal_t alarm{thread.alarm};
        if (alarm.handle == 0)
            check(HSA_CORE(hsa_signal_create)(1, 0, nullptr, &alarm), "create a signal");
        thread.alarm = alarm.handle;
        thread.must_end = false;
        thread.is_running = true;
        runtime::start_thread("warpwave-amd", watch);
    } catch (...) {
        thread.is_claimed = thread.is_running = false;
        throw;
    }
}

void end_thread() {
    thread.must_end = true;
    wake_completion_thread();
    const bool has_ended = runtime::wait_until([] { return !thread.is_running; });
    const hsa_signal_t alarm{thread.alarm.exchange(0)};
    if (has_ended && alarm.handle != 0) HSA_CORE(hsa_signal_destroy)(alarm);
    thread.is_claimed = false;
}

bool has_work_from_before(std::uint64_t time_ns) {
    return has_copy_from_before(time_ns) ||
           std::ranges::any_of(all_queues(), [=](const auto& queue) {
               return queue->has_dispatch_from_before(time_ns);
           });
}

}  // namespace

InFlight::InFlight() {
    if (!thread.is_claimed && !thread.is_claimed.exchange(true)) start_thread();
    ++work_in_flight;
    if (thread.is_idle && thread.is_idle.exchange(false)) wake_completion_thread();
}

InFlight::InFlight(InFlight&& other) noexcept
    : is_counted_(std::exchange(other.is_counted_, false)) {}

InFlight& InFlight::operator=(InFlight&& other) noexcept {
    std::swap(is_counted_, other.is_counted_);
    return *this;
}

InFlight::~InFlight() {
    if (is_counted_) --work_in_flight;
}

WorkLock::WorkLock(std::mutex& mutex) : mutex_(mutex) {
    ++locks_held;
    mutex_.lock();
}

WorkLock::~WorkLock() {
    mutex_.unlock();
    --locks_held;
}

bool WorkLock::is_any_held() { return locks_held > 0; }

void wake_completion_thread() {
    const hsa_signal_t alarm{thread.alarm};
    if (alarm.handle != 0 && !is_our_thread) HSA_CORE(hsa_signal_store_screlease)(alarm, 0);
}

void collect_finished_work(Look look) noexcept {
    if (work_in_flight == 0 || locks_held > 0) return;
    runtime::guarded([look] {
        HeldRuns::advance_all();
        collect_copies(look);
        for (const auto& queue : all_queues()) queue->collect();
    });
}

void await_work(bool is_at_exit) {
    if (locks_held > 0) return;
    const bool may_wait = !is_at_exit || !has_waited_at_exit.exchange(true);
    const std::uint64_t now_ns = boottime_ns();  // other threads may go on submitting
    runtime::wait_until([=] {
        collect_finished_work(Look::thorough);
        return !may_wait || !has_work_from_before(now_ns);
    });
    settle_samples();
}

void pause_completions() {
    if (locks_held > 0) return;
    end_thread();
    collect_finished_work(Look::thorough);
    close_replay_queues();
    pause_signals();
    collect_finished_work();  // returns when no other thread is still reading a signal
}

void resume_completions(bool has_hsa_shut_down) {
    if (locks_held > 0) return;
    if (has_hsa_shut_down) {
        abandon_copies();
        abandon_queues();
    }
    resume_signals(has_hsa_shut_down);
    if (work_in_flight > 0 && !thread.is_claimed.exchange(true)) start_thread();
}

// HSA cannot be used in a child, and the parent will record the work.
void prepare_for_forks() {
    const auto start_afresh = [] {
        work_in_flight = 0;
        std::construct_at(&thread);
        ++hsa_life;
        HeldRuns::forget_all_in_child();
        forget_copies_in_child();
        forget_counter_claims_in_child();
        forget_device_memory_in_child();
        forget_meters_in_child();
        forget_replay_queues_in_child();
        forget_queues_in_child();
        forget_sampling_in_child();
        forget_signals_in_child();
    };
    start_afresh();  // makes that state now, so that no fork finds a thread in the middle of it
    pthread_atfork(nullptr, nullptr, start_afresh);
}

}  // namespace warpwave::amd
