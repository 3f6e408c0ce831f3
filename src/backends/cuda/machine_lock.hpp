#pragma once

namespace warpwave::cuda {

// Held around taking a GPU's counters, so that no other process of ours takes them between our
// look and our start. It is waited for within the stall limit, and done without if need be.
class MachineLock {
  public:
    MachineLock();
    MachineLock(const MachineLock&) = delete;
    MachineLock& operator=(const MachineLock&) = delete;
    ~MachineLock();

  private:
    int descriptor_;
};

}  // namespace warpwave::cuda
