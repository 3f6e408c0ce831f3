#pragma once

#include "backends/opencl/queue.hpp"

namespace warpwave::opencl {

struct NDRange {
    cl_uint dimensions;
    const std::size_t* global_size;
    const std::size_t* local_size;
};

Node describe_launch(const Queue& queue, cl_kernel kernel, const NDRange& range);

}  // namespace warpwave::opencl
