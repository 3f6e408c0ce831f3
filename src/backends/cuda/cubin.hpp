#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/observer.hpp"

namespace warpwave::cuda {

// The kernels of a cubin, which is an ELF file. Throws an Error if it is malformed.
std::vector<runtime::Symbol> read_kernels(std::string_view cubin);

// What the kernels of a cubin can change besides the memory that they are given.
struct Globals {
    std::vector<std::string> variables;
    bool uses_heap = false;
    bool launches_kernels = false;
    bool prints = false;
};
Globals read_globals(std::string_view cubin);

}  // namespace warpwave::cuda
