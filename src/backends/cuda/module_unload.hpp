#pragma once

#include <optional>

#include "backends/cuda/turns.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::cuda {

// Lives for a call that unloads a module. It first gathers what depends on the module, and then
// keeps other threads from counting.
class ModuleUnload {
  public:
    ModuleUnload() = default;
    ModuleUnload(const ModuleUnload&) = delete;
    ModuleUnload& operator=(const ModuleUnload&) = delete;
    ~ModuleUnload();

    void begin();

    // On this thread. Asking CUPTI for records then can deadlock, so begin() has collected them.
    static bool is_under_way();

  private:
    std::optional<counters::NoReplay> no_replay_;
    Turns turns_;
};

}  // namespace warpwave::cuda
