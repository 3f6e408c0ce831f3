#pragma once

namespace warpwave::cuda {

// Lives while tools hear of a module's load or unload. The driver then holds a lock that CUPTI's
// own thread needs, so a tool's call that asked CUPTI for records or samples could deadlock.
class ModuleCallback {
  public:
    ModuleCallback() { ++depth_; }
    ModuleCallback(const ModuleCallback&) = delete;
    ModuleCallback& operator=(const ModuleCallback&) = delete;
    ~ModuleCallback() { --depth_; }

    static bool is_on_this_thread() { return depth_ > 0; }

  private:
    static inline constinit thread_local int depth_ = 0;
};

}  // namespace warpwave::cuda
