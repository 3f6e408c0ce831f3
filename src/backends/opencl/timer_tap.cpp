#include <sys/resource.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <utility>

#include "backends/opencl/tap.hpp"
#include "base/clock.hpp"
#include "base/error.hpp"

namespace warpwave::opencl {
namespace {

#ifdef __x86_64__
constexpr bool knows_this_processor = true;

// Nothing for a thread in a system call, such as an idle worker. The instruction leaves its end in
// RCX, and a call that is to be restarted is back at its beginning.
std::optional<std::uint64_t> running_address(const ucontext_t& context) {
    constexpr greg_t syscall_bytes = 2;
    const greg_t address = context.uc_mcontext.gregs[REG_RIP];
    const greg_t after_syscall = context.uc_mcontext.gregs[REG_RCX];
    if (after_syscall == address || after_syscall == address + syscall_bytes) return std::nullopt;
    return address;
}
#else
constexpr bool knows_this_processor = false;

std::optional<std::uint64_t> running_address(const ucontext_t& /*context*/) { return std::nullopt; }
#endif

// One worker's signal handler writes it. Never destroyed: a signal may be on its way.
struct Ring {
    void add(std::uint64_t address) {
        const std::uint64_t place = written;
        if (place - taken == slots.size()) {
            ++lost;
            return;
        }
        slots[place % slots.size()] = {raw_time_ns(), address, worker};
        written = place + 1;
    }

    // The signal of a beat that finds the worker preempted comes when it goes on. Counting them all
    // would favour whatever runs while the machine is busy, so they count as CPU time allows.
    bool takes_beat(const siginfo_t& cause) {
        if (was_preempted() && is_late(cause)) {
            const std::uint64_t used_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
            const std::uint64_t slack_ns = std::min(used_ns, 2 * interval_ns);
            sampled_ns = std::clamp(sampled_ns, used_ns - slack_ns, used_ns + slack_ns);
            if (sampled_ns > used_ns) return false;
        }
        sampled_ns += interval_ns;
        return true;
    }

    bool was_preempted() {
        rusage usage{};
        getrusage(RUSAGE_THREAD, &usage);
        return std::exchange(preemption_count, usage.ru_nivcsw) != usage.ru_nivcsw;
    }

    bool is_late(const siginfo_t& cause) const {
        constexpr std::uint64_t longest_delivery_ns = 50'000;
        return cause.si_overrun > 0 ||
               read_clock_ns(CLOCK_MONOTONIC) % interval_ns > longest_delivery_ns;
    }

    const std::uint32_t worker;
    const std::uint64_t interval_ns;
    Ring* next;
    long preemption_count = 0;
    std::uint64_t sampled_ns = 0;  // the CPU time that the samples so far stand for
    std::atomic<std::uint64_t> written{0};
    std::atomic<std::uint64_t> taken{0};
    std::atomic<std::uint64_t> lost{0};
    std::array<RawSample, 4096> slots{};
};

constinit std::atomic<Ring*> newest_ring{nullptr};

Ring* new_ring(std::uint32_t worker, std::uint64_t interval_ns) {
    auto* const ring = new Ring{worker, interval_ns, newest_ring};
    while (!newest_ring.compare_exchange_weak(ring->next, ring)) {
    }
    return ring;
}

void on_signal(int /*signal*/, siginfo_t* cause, void* context) {
    const auto address = running_address(*static_cast<const ucontext_t*>(context));
    if (!address || cause->si_code != SI_TIMER) return;
    Ring* ring = newest_ring;
    while (ring != nullptr && ring != cause->si_value.sival_ptr) ring = ring->next;
    if (ring != nullptr && ring->takes_beat(*cause)) ring->add(*address);
}

struct sigaction action_of(int signal) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0) action.sa_handler = SIG_IGN;
    return action;
}

bool is_ours(int signal) { return action_of(signal).sa_sigaction == on_signal; }

// Programs take theirs from either end of the range, so the middle comes first.
std::vector<int> free_signals() {
    std::vector<int> signals;
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) {
        if (action_of(signal).sa_handler == SIG_DFL || is_ours(signal)) signals.push_back(signal);
    }
    std::ranges::stable_sort(signals, {},
                             [](int signal) { return std::abs(2 * signal - SIGRTMIN - SIGRTMAX); });
    return signals;
}

void unblock_on_this_thread(int signal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

// A signal that is blocked may be one that the program waits for, so it is the last resort.
int take_signal(cl_device_id device, const Workers& workers) {
    if (const auto obstacle = why_not_timers()) throw Error(*obstacle);
    const std::vector<int> signals = free_signals();
    const auto unblocked = std::ranges::find_if(signals, [&](int signal) {
        return std::ranges::none_of(workers.all, [&](const Worker& worker) {
            return sigismember(&worker.blocked_signals, signal) == 1;
        });
    });
    const int signal = unblocked != signals.end() ? *unblocked : signals.at(0);

    struct sigaction action {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    if (sigaction(signal, &action, nullptr) != 0) throw_errno("handle", std::to_string(signal));
    if (unblocked == signals.end()) {
        call_the_roll(device, workers.all.size(), [signal] { unblock_on_this_thread(signal); });
    }
    return signal;
}

// The timers go by the wall clock, because those for CPU time fire only at the scheduler's ticks.
class TimerTap final : public Tap {
  public:
    TimerTap(int signal, std::uint64_t interval_ns) : signal_(signal), interval_ns_(interval_ns) {}
    ~TimerTap() override {
        for (timer_t timer : timers_) timer_delete(timer);
    }

    void add(const Worker& worker) {
        rings_.push_back(new_ring(static_cast<std::uint32_t>(rings_.size()), interval_ns_));
        sigevent event{};
        event.sigev_notify = SIGEV_THREAD_ID;
        event.sigev_signo = signal_;
        event.sigev_value.sival_ptr = rings_.back();
        event._sigev_un._tid = worker.thread;
        timer_t timer{};
        if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) {
            throw Error("timer_create failed (" + describe_errno(errno) + "; see `ulimit -i`)");
        }
        timers_.push_back(timer);
    }

    // The beat does not begin anew, or a kernel shorter than the interval would never be sampled.
    void resume() override {
        if (!is_ours(signal_)) {
            throw Error("the program has taken over signal " + std::to_string(signal_) +
                        ", which the timers used");
        }
        if (std::exchange(is_running_, true)) return;
        const std::uint64_t beats = read_clock_ns(CLOCK_MONOTONIC) / interval_ns_;
        set_all({to_timespec(interval_ns_), to_timespec((beats + 1) * interval_ns_)});
    }

    void pause() override {
        if (std::exchange(is_running_, false)) set_all({});
    }

    std::uint64_t read(std::vector<RawSample>& samples) override {
        std::uint64_t lost = 0;
        for (Ring* ring : rings_) {
            for (const std::uint64_t end = ring->written; ring->taken < end; ++ring->taken) {
                samples.push_back(ring->slots[ring->taken % ring->slots.size()]);
            }
            if (ring->lost > 0) lost += ring->lost.exchange(0);
        }
        return lost;
    }

    bool wakes_idle_workers() const override { return true; }

  private:
    void set_all(const itimerspec& beat) const {
        for (timer_t timer : timers_) timer_settime(timer, TIMER_ABSTIME, &beat, nullptr);
    }

    const int signal_;
    const std::uint64_t interval_ns_;
    std::vector<Ring*> rings_;
    std::vector<timer_t> timers_;
    bool is_running_ = false;
};

}  // namespace

std::optional<std::string> why_not_timers() {
    const ErrnoGuard errno_guard;
    if (!knows_this_processor) return "timers can sample only on x86-64";
    if (free_signals().empty()) return "no real-time signal is free for a timer";
    return std::nullopt;
}

std::unique_ptr<Tap> make_timer_tap(cl_device_id device, const Workers& workers,
                                    std::uint64_t interval_ns) {
    auto tap = std::make_unique<TimerTap>(take_signal(device, workers), interval_ns);
    for (const Worker& worker : workers.all) tap->add(worker);
    return tap;
}

}  // namespace warpwave::opencl
