#pragma once

#include <map>

#include "backends/opencl/dispatch.hpp"

// What a kernel's arguments may point to. OpenCL cannot be asked, so they are noted as they are
// set, while there is a client that may want a replay.
namespace warpwave::opencl {

struct KernelArguments {
    struct Argument {
        void* value = nullptr;    // null unless it has the size of a pointer
        bool is_address = false;  // or else a memory object, or just a number
    };

    std::map<cl_uint, Argument> by_index;
    bool may_use_any_address = false;
};

KernelArguments arguments_of(cl_kernel kernel);
void copy_arguments(cl_kernel from, cl_kernel to);
void forget_arguments(cl_kernel kernel);

}  // namespace warpwave::opencl
