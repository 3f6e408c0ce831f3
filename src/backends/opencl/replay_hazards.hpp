#pragma once

#include <vector>

#include "backends/opencl/memory.hpp"

// What a kernel can change. Each of these throws an Error if some of that could not be undone.
namespace warpwave::opencl {

void require_repeatable_code(cl_kernel kernel, cl_device_id device);

// Call these two once the queues are idle, so that maps and frees have taken effect.
std::vector<cl_mem> writable_objects(cl_kernel kernel);

// All of the context's, since pointers may be stored in memory.
std::vector<Addressed> reachable_allocations(cl_kernel kernel, cl_context context);

}  // namespace warpwave::opencl
