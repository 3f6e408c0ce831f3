#pragma once

#include <string>
#include <vector>

namespace warpwave::amd {

// Where ROCm may be, best first: ROCM_PATH, the prefix of the loaded ROCr, /opt/rocm and our own.
std::vector<std::string> rocm_prefixes();

}  // namespace warpwave::amd
