#include "backends/opencl/runs.hpp"

#include <vector>

#include "backends/opencl/gatekeeper.hpp"
#include "backends/opencl/simulator.hpp"
#include "base/clock.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::opencl {
namespace {

// If it cannot be done, the job fails and the kernel runs freely.
bool try_for(counters::Job& job, const auto& act) {
    const ErrnoGuard errno_guard;
    try {
        act();
        return true;
    } catch (const std::exception& error) {
        runtime::guarded([&] { job.fail(error.what()); });
        job.on_end();
        return false;
    }
}

// A job that is not held counts as running. Another thread may just have put a kernel before it in
// the queue that is waiting for it to end.
bool needs_gate(const counters::Job& job, const Queue& queue) {
    return job.is_held() || (queue.can_hold_kernels() && Gate::closed_count() > 0);
}

bool is_read_late(const counters::Job& job, const Queue& queue) {
    return job.program() != nullptr && queue.is_in_order() && queue.cpu_source() != nullptr &&
           queue.cpu_source()->calls_back_late();
}

}  // namespace

Run start_run(const LaunchCall& call, Queue& queue, const std::shared_ptr<counters::Job>& job) {
    if (queue.is_simulated()) return start_simulated_run(call, queue, job);
    Run run;
    std::vector<cl_event> events;
    WaitList wait_list = call.wait_list;
    // A closed gate implies a gatekeeper.
    const bool may_hold = job != nullptr && (!job->is_held() || try_for(*job, start_gatekeeper));

    std::unique_lock lock(queue.launch_mutex());
    if (may_hold && needs_gate(*job, queue)) {
        try_for(*job, [&] {
            if (!wait_list.is_well_formed()) throw Error(WaitList::advice);
            events.reserve(wait_list.count + std::size_t{1});
            events.assign(wait_list.events, wait_list.events + wait_list.count);
            run.gate = std::make_shared<Gate>(job, queue, call.queue);
            events.push_back(run.gate->event());
            wait_list = {wait_list.count + 1, events.data()};
        });
    }
    cl_event event = nullptr;
    run.before_call_ns = boottime_ns();
    run.status = call.enqueue(wait_list, &event);
    run.after_call_ns = boottime_ns();
    lock.unlock();

    if (run.status == CL_SUCCESS) run.event.reset(event);
    if (job == nullptr) return run;
    runtime::guarded([&] {
        if (run.event == nullptr) return run.gate ? run.gate->discard() : job->cancel();
        if (run.gate && is_read_late(*job, queue)) run.gate->hold_successors(queue, call.queue);
        if (run.gate) run.gate->follow(event, {call.wait_list.events, call.wait_list.count});
        next.clFlush(call.queue);  // others may wait for it, though the program does not
    });
    return run;
}

}  // namespace warpwave::opencl
