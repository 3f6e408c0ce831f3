#pragma once

#include "backends/opencl/launches.hpp"

// A CPU device copies, fills and maps on the workers that are counted, so these commands take turns
// with counted kernels.
namespace warpwave::opencl {

using TransferCall = std::function<cl_int(cl_bool blocking, WaitList, cl_event*)>;

// Null unless the queue's commands run on workers that can be counted.
std::shared_ptr<Queue> queue_on_workers(cl_command_queue handle) noexcept;

cl_int transfer_in_turn(Work work, const Enqueue& enqueue, Queue& queue, WaitList wait_list,
                        const TransferCall& call,
                        const std::function<Contents(const Queue&)>& describe);

// Like follow(), with a call that takes the arguments of a TransferCall.
cl_int follow_transfer(Work work, const Enqueue& enqueue, WaitList wait_list, const auto& call,
                       const auto& describe) {
    if (counters::Client::any_exists()) [[unlikely]] {
        if (const auto queue = queue_on_workers(enqueue.queue)) {
            return transfer_in_turn(work, enqueue, *queue, wait_list, std::cref(call),
                                    std::cref(describe));
        }
    }
    return follow(
        work, enqueue, [&](cl_event* event) { return call(enqueue.blocking, wait_list, event); },
        describe);
}

}  // namespace warpwave::opencl
