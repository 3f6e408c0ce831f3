#pragma once

#include <cstdint>

namespace warpwave::cuda {

// Whether CUPTI traces the kernels that are launched while this lives. It has one setting for the
// whole process, so where kernels may be counted, every launch needs one of these. Any thread may
// destroy it.
//
// It must not trace a kernel that is counted. Its usual way adds 8 instructions to each warp, and
// its serializing way keeps all later work from starting, for ever if the kernel waits for that.
class KernelTracing {
  public:
    enum class State : std::uint8_t {
        on,
        off,
        kept_on,  // for PC sampling, during which CUPTI would refuse to turn it on again
    };

    // Waits, within the stall limit, for those that need another state. If they remain, `on` leaves
    // it off, and the other two throw an Error.
    explicit KernelTracing(State state);
    KernelTracing(const KernelTracing&) = delete;
    KernelTracing& operator=(const KernelTracing&) = delete;
    ~KernelTracing();

    static bool is_off();

  private:
    State state_;
};

}  // namespace warpwave::cuda
