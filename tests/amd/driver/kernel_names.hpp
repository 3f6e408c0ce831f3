#pragma once

#include <string>

#include "memory.hpp"

namespace stand_in {

// The symbol of the kernel descriptor at this address, without ".kd". It is empty for a kernel
// that was not loaded from a code object.
std::string kernel_name(Memory& memory, uint64_t descriptor);

}  // namespace stand_in
