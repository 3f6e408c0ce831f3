#pragma once

#include <functional>
#include <memory>

#include "backends/opencl/gate.hpp"
#include "backends/opencl/queue.hpp"

namespace warpwave::opencl {

// As the program gave it, so perhaps not valid.
struct WaitList {
    cl_uint count;
    const cl_event* events;

    static constexpr const char* advice = "their wait list must be null exactly if its length is 0";
    bool is_well_formed() const { return (count == 0) == (events == nullptr); }
};

// The program's call, which enqueues a kernel, a command buffer or a transfer.
struct LaunchCall {
    cl_command_queue queue;
    cl_kernel kernel;  // null unless it enqueues one that is not native
    WaitList wait_list;
    std::function<cl_int(WaitList, cl_event*)> enqueue;
};

// What came of making that call once.
struct Run {
    cl_int status = CL_SUCCESS;
    OwnedEvent event;
    std::shared_ptr<Gate> gate;  // null unless it is held
    std::uint64_t before_call_ns = 0;
    std::uint64_t after_call_ns = 0;
    std::optional<Times> first_pass_ns;  // if it is the last of a replay
};

// Makes the call, and sees to all that the job needs, if there is one, but its times. It never
// waits for the device.
Run start_run(const LaunchCall& call, Queue& queue, const std::shared_ptr<counters::Job>& job);

}  // namespace warpwave::opencl
