#include "backends/cuda/kernel_tracing.hpp"

#include <atomic>

#include "backends/cuda/cupti.hpp"
#include "backends/cuda/driver.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

std::atomic<bool> is_exact{false};

// CUPTI refuses to have both.
CUptiResult choose(bool exact) {
    const OwnCalls own;
    is_exact = exact;
    cupti.cuptiActivityDisable(exact ? CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
                                     : CUPTI_ACTIVITY_KIND_KERNEL);
    return cupti.cuptiActivityEnable(exact ? CUPTI_ACTIVITY_KIND_KERNEL
                                           : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

}  // namespace

KernelTracing::KernelTracing(Kind kind) {
    auto& mutex = immortal<std::shared_timed_mutex>();
    const std::chrono::nanoseconds stall_limit(runtime::settings().max_stall_ns);
    if (kind == Kind::usual) {
        usual_ = {mutex, stall_limit};
        return;
    }
    exact_ = {mutex, stall_limit};
    if (!exact_) throw Error("another thread was inside a launch for the whole stall limit");
    const CUptiResult result = choose(true);
    if (result != CUPTI_SUCCESS) choose(false);
    check(result, "trace kernels without adding to their counters");
}

KernelTracing::~KernelTracing() {
    if (exact_) runtime::guarded([] { check(choose(false), "go on tracing kernels"); });
}

bool KernelTracing::is_exact_now() { return is_exact; }

}  // namespace warpwave::cuda
