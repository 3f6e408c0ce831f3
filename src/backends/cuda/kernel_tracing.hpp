#pragma once

#include <cstdint>
#include <mutex>
#include <shared_mutex>

namespace warpwave::cuda {

// How the kernels are traced that are launched while this lives. CUPTI has one setting for the
// whole process, so where kernels may be counted, every launch needs one of these.
class KernelTracing {
  public:
    enum class Kind : std::uint8_t {
        usual,  // adds 8 instructions to each warp
        exact,  // adds none, but serializes kernels and leaves graphs without times
    };

    // Waits, within the stall limit, for launches of the other kind. For exact tracing it throws an
    // Error.
    explicit KernelTracing(Kind kind);
    KernelTracing(const KernelTracing&) = delete;
    KernelTracing& operator=(const KernelTracing&) = delete;
    ~KernelTracing();

    static bool is_exact_now();

  private:
    std::shared_lock<std::shared_timed_mutex> usual_;
    std::unique_lock<std::shared_timed_mutex> exact_;
};

}  // namespace warpwave::cuda
