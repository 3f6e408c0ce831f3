#pragma once

namespace warpwave::cuda {

// Lives while tools hear of a module's load or unload. The driver then holds a lock that CUPTI's
// own thread needs, so a tool's call that asked CUPTI for records or samples could deadlock.
class ModuleCallback {
  public:
    ModuleCallback() { ++depth; }
    ModuleCallback(const ModuleCallback&) = delete;
    ModuleCallback& operator=(const ModuleCallback&) = delete;
    ~ModuleCallback() { --depth; }

    static bool is_on_this_thread() { return depth > 0; }

  private:
    static inline constinit thread_local int depth = 0;
};

}  // namespace warpwave::cuda
