#pragma once

#include "backends/opencl/enqueue.hpp"
#include "backends/opencl/runs.hpp"
#include "services/counting/client.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::opencl {

cl_int launch_for_clients(Work work, const LaunchCall& call, cl_event* program_event,
                          const std::function<Contents(const Queue&)>& describe);

// Like follow(), for commands that run kernels, which may be counted or sampled. The call is
// `call(WaitList, cl_event*)`.
cl_int follow_launch(Work work, const Enqueue& enqueue, cl_kernel kernel, WaitList wait_list,
                     const auto& call, const auto& describe) {
    if (counters::Client::any_exists() || sampling::Session::is_expected()) [[unlikely]] {
        return launch_for_clients(work, {enqueue.queue, kernel, wait_list, std::cref(call)},
                                  enqueue.program_event, std::cref(describe));
    }
    return follow(
        work, enqueue, [&](cl_event* event) { return call(wait_list, event); }, describe);
}

}  // namespace warpwave::opencl
