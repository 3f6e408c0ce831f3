#include "backends/cuda/kernel_tracing.hpp"

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "backends/cuda/cupti.hpp"
#include "backends/cuda/driver.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

using State = KernelTracing::State;
using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

std::atomic<bool> is_turned_off{false};

class Switch {
  public:
    void hold(State state) {
        Lock lock(mutex_);
        state == State::off ? turn_off(lock) : await_on(lock);
        if (state == State::kept_on && is_turned_off) {
            throw Error("a kernel was being counted for the whole stall limit");
        }
        ++holders(state);
    }

    void release(State state) {
        const Lock lock(mutex_);
        if (--holders(state) > 0) return;
        has_changed_.notify_all();
        if (state == State::off) check(turn_on(), "go on tracing");
    }

  private:
    int& holders(State state) { return holders_.at(static_cast<std::size_t>(state)); }

    // One long kernel costs the stall limit once, however many launches follow it.
    void await_on(Lock& lock) {
        if (!is_turned_off) return;
        ++waiting_for_on_;
        const bool is_free =
            has_changed_.wait_until(lock, last_turned_off_ + runtime::stall_limit(),
                                    [this] { return holders(State::off) == 0; });
        if (--waiting_for_on_ == 0) has_changed_.notify_all();
        if (is_free) turn_on();
    }

    void turn_off(Lock& lock) {
        const bool is_free = has_changed_.wait_for(lock, runtime::stall_limit(), [this] {
            return holders(State::kept_on) > 0 || (holders(State::on) == 0 && waiting_for_on_ == 0);
        });
        if (holders(State::kept_on) > 0) {
            throw Error(
                "the process is using PC sampling, and CUPTI cannot do both; stop that first, or "
                "use separate runs");
        }
        if (!is_free) throw Error("another thread was inside a launch for the whole stall limit");
        last_turned_off_ = Clock::now();
        if (is_turned_off) return;
        const OwnCalls own;
        check(cupti.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL),
              "pause its tracing");
        is_turned_off = true;
    }

    // It fails while a context lives whose instruction counter was abandoned.
    static CUptiResult turn_on() {
        if (!is_turned_off) return CUPTI_SUCCESS;
        const OwnCalls own;
        const CUptiResult result = cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
        is_turned_off = result != CUPTI_SUCCESS;
        return result;
    }

    std::mutex mutex_;
    std::condition_variable has_changed_;
    std::array<int, 3> holders_{};
    int waiting_for_on_ = 0;
    Clock::time_point last_turned_off_;
};

}  // namespace

KernelTracing::KernelTracing(State state) : state_(state) { immortal<Switch>().hold(state); }

KernelTracing::~KernelTracing() {
    runtime::guarded([this] { immortal<Switch>().release(state_); });
}

bool KernelTracing::is_off() { return is_turned_off; }

}  // namespace warpwave::cuda
