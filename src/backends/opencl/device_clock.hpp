#pragma once

#include <cstdint>
#include <cstdlib>
#include <mutex>

namespace warpwave::opencl {

// Relates a device's clock to the host's. Few runtimes implement clGetDeviceAndHostTimer, but all
// stamp a command as queued at some moment of its enqueue call, which brackets the offset.
//
// The estimate is the tightest lower bound seen, less an allowance for drift since then. It errs
// early, so that a command does not seem to end after the wait for it returned.
class DeviceClock {
  public:
    // What to add to the command's device times. It may be negative.
    std::int64_t offset_for(std::uint64_t device_queued_ns, std::uint64_t before_call_ns,
                            std::uint64_t after_call_ns) {
        constexpr std::int64_t ns_per_drifted_ns = 10'000;  // 100 ppm
        const auto lowest = static_cast<std::int64_t>(before_call_ns - device_queued_ns);
        const auto highest = static_cast<std::int64_t>(after_call_ns - device_queued_ns);

        const std::lock_guard lock(mutex_);
        const std::int64_t age_ns = std::abs(static_cast<std::int64_t>(before_call_ns - bound_ns_));
        const std::int64_t aged = bound_ - age_ns / ns_per_drifted_ns;
        // An estimate above the bracket means that the device's clock has been set.
        if (bound_ns_ != 0 && aged > lowest && aged <= highest) return aged;
        bound_ = lowest;
        bound_ns_ = before_call_ns;
        return lowest;
    }

  private:
    std::mutex mutex_;
    std::int64_t bound_ = 0;
    std::uint64_t bound_ns_ = 0;  // when it was seen, on the host's clock
};

}  // namespace warpwave::opencl
