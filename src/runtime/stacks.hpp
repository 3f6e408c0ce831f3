#pragma once

#include "base/ids.hpp"

namespace warpwave::runtime {

// The calling thread's native and Python stack, which the recorder is given if it is new.
StackId define_current_stack();

}  // namespace warpwave::runtime
