#pragma once

#include <string_view>

#include "memory.hpp"

// The kernels with which ROCr and HIP themselves copy and fill memory, done on the host.

namespace stand_in {

bool is_blit_kernel(std::string_view name);
void run_blit_kernel(Memory& memory, std::string_view name, uint64_t descriptor,
                     const std::byte* arguments);

}  // namespace stand_in
