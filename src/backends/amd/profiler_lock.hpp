#pragma once

#include <cstdint>

namespace warpwave::amd {

// Most counters see only the waves of queues that have counting turned on. A start packet does
// that for its own queue. The driver does it for all of a GPU's, for one process at a time.
class ProfilerLock {
  public:
    // Takes the driver's id of the GPU. Throws a Refusal.
    explicit ProfilerLock(std::uint32_t gpu_id);
    ProfilerLock(const ProfilerLock&) = delete;
    ProfilerLock& operator=(const ProfilerLock&) = delete;
    ~ProfilerLock();

  private:
    std::uint32_t gpu_id_;
};

}  // namespace warpwave::amd
