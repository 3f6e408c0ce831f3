#pragma once

#include <memory>
#include <type_traits>

#include "backends/opencl/dispatch.hpp"

// References of our own to OpenCL objects.
namespace warpwave::opencl {

template <auto release>
struct Releaser {
    void operator()(auto* handle) const { (next.*release)(handle); }
};

template <typename Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<release>>;

using OwnedContext = Owned<cl_context, &cl_icd_dispatch::clReleaseContext>;
using OwnedEvent = Owned<cl_event, &cl_icd_dispatch::clReleaseEvent>;
using OwnedMemory = Owned<cl_mem, &cl_icd_dispatch::clReleaseMemObject>;
using OwnedProgram = Owned<cl_program, &cl_icd_dispatch::clReleaseProgram>;
using OwnedQueue = Owned<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue>;

}  // namespace warpwave::opencl
