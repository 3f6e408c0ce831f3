#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/observer.hpp"

namespace warpwave::cuda {

// The kernels of a cubin, which is an ELF file. Throws an Error if it is malformed.
std::vector<runtime::Symbol> read_kernels(std::string_view cubin);

struct CodePlace {
    CodeObjectId object{};
    std::uint64_t offset = 0;  // from the start of its cubin
};

// The offset in the cubin at which each kernel and device function begins. It views their names.
using FunctionOffsets = std::map<std::string_view, std::uint64_t>;
FunctionOffsets read_function_offsets(std::string_view cubin);

// What the kernels of a cubin can change besides the memory that they are given.
struct Globals {
    std::vector<std::string> variables;
    bool uses_heap = false;
    bool launches_kernels = false;
    bool prints = false;
};
Globals read_globals(std::string_view cubin);

}  // namespace warpwave::cuda
