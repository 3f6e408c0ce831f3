#pragma once

#include <cstdint>
#include <mutex>
#include <shared_mutex>

namespace warpwave::cuda {

// Whether CUPTI traces the kernels that are launched while this lives. It has one setting for the
// whole process, so where kernels may be counted, every launch needs one of these.
//
// It must not trace a kernel that is counted. Its usual way adds 8 instructions to each warp, and
// its serializing way keeps all later work from starting, for ever if the kernel waits for that.
class KernelTracing {
  public:
    enum class State : std::uint8_t { on, off };

    // Waits, within the stall limit, for launches that need the other state. If it cannot turn
    // tracing off, it throws an Error.
    explicit KernelTracing(State state);
    KernelTracing(const KernelTracing&) = delete;
    KernelTracing& operator=(const KernelTracing&) = delete;
    ~KernelTracing();

    static bool is_off();

  private:
    std::shared_lock<std::shared_timed_mutex> on_;
    std::unique_lock<std::shared_timed_mutex> off_;
};

}  // namespace warpwave::cuda
