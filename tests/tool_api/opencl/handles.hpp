#pragma once

#include "programs/opencl_device.hpp"
#include "tool_api/workload.hpp"

struct Handles : Device {
    using Device::Device;

    cl_event new_user_event() const { return clCreateUserEvent(context, nullptr); }

    cl_mem counter = new_buffer(4);
    cl_mem scratch = new_buffer(4096);
    cl_kernel increment = new_kernel("increment", counter);
};

inline bool is_pocl() { return std::getenv("TEST_PLATFORM") == nullptr; }
