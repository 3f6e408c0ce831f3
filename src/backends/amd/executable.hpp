#pragma once

#include <vector>

#include "backends/amd/device_memory.hpp"
#include "backends/amd/hsa.hpp"
#include "runtime/observer.hpp"

namespace warpwave::amd {

// The code objects of a frozen executable, with their kernels. Throws an Error if HSA refuses.
std::vector<runtime::CodeObject> read_executable(hsa_executable_t executable);

// The ELF file, while it is being loaded. Empty if the program has let go of it already.
std::string image_of(const runtime::Placement& place);

// Where a loaded code object has its variables, also those without a symbol.
std::vector<MemoryRange> variables_of(const runtime::Placement& place);

}  // namespace warpwave::amd
