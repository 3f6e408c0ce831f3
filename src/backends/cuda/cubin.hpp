#pragma once

#include <string_view>
#include <vector>

#include "runtime/observer.hpp"

namespace warpwave::cuda {

// The kernels of a cubin, which is an ELF file. Throws an Error if it is malformed.
std::vector<runtime::Symbol> read_kernels(std::string_view cubin);

}  // namespace warpwave::cuda
