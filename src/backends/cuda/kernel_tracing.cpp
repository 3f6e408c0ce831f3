#include "backends/cuda/kernel_tracing.hpp"

#include <atomic>

#include "backends/cuda/cupti.hpp"
#include "backends/cuda/driver.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

std::atomic<bool> is_turned_off{false};

}  // namespace

KernelTracing::KernelTracing(State state) {
    auto& mutex = immortal<std::shared_timed_mutex>();
    const std::chrono::nanoseconds stall_limit(runtime::settings().max_stall_ns);
    if (state == State::on) {
        on_ = {mutex, stall_limit};
        return;
    }
    off_ = {mutex, stall_limit};
    if (!off_) throw Error("another thread was inside a launch for the whole stall limit");
    const OwnCalls own;
    check(cupti.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "pause its tracing");
    is_turned_off = true;
}

KernelTracing::~KernelTracing() {
    if (!off_) return;
    is_turned_off = false;
    runtime::guarded([] {
        const OwnCalls own;
        check(cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "go on tracing");
    });
}

bool KernelTracing::is_off() { return is_turned_off; }

}  // namespace warpwave::cuda
