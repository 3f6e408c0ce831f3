#include "backends/opencl/launches.hpp"

#include "backends/opencl/replayer.hpp"
#include "backends/opencl/sampling.hpp"
#include "backends/opencl/transfers.hpp"
#include "services/counting/launch.hpp"

namespace warpwave::opencl {
namespace {

using Holding = counters::Launch::Holding;

Holding holding_on(const Queue& queue) {
    if (!queue.can_hold_kernels()) return Holding::never;
    return has_unset_user_events() ? Holding::always : Holding::if_needed;
}

// Also one that we have not seen, as in a forked child, unless the runtime would refuse it.
std::shared_ptr<Queue> find_valid_queue(cl_command_queue handle) {
    if (auto queue = find_queue(handle)) return queue;
    const bool is_valid = handle != nullptr && query<cl_context>(next.clGetCommandQueueInfo, handle,
                                                                 CL_QUEUE_CONTEXT) != nullptr;
    return is_valid ? queue_of(handle) : nullptr;
}

// The last run, which is the one that the program gets the event of.
Run run_as_asked(runtime::Submission& submission, const LaunchCall& call, Queue& queue,
                 bool is_batch) {
    Run run;
    Replayer replayer(call, queue, run);
    std::optional<counters::Launch> launch;
    is_batch ? launch.emplace(submission, holding_on(queue), queue.agent())
             : launch.emplace(submission, holding_on(queue), replayer);
    replayer.run(launch->job());
    if (run.event != nullptr) launch->finish();
    return run;
}

}  // namespace

cl_int launch_for_clients(Work work, const LaunchCall& call, cl_event* program_event,
                          const std::function<Contents(const Queue&)>& describe) {
    if (work.kernels == 0) {
        const auto enqueue = [&](cl_bool /*blocks*/, WaitList after, cl_event* event) {
            return call.enqueue(after, event);
        };
        return follow_transfer(work, {call.queue, program_event}, call.wait_list, enqueue,
                               describe);
    }
    std::shared_ptr<Queue> queue;
    std::optional<Contents> contents;
    runtime::guarded([&] {
        queue = find_valid_queue(call.queue);
        if (queue != nullptr) contents = describe(*queue);
    });
    if (!contents) {
        const auto enqueue = [&](cl_event* event) { return call.enqueue(call.wait_list, event); };
        return follow(work, {call.queue, program_event}, enqueue, describe);
    }

    std::optional<runtime::Description> what;
    if (const Node* node = std::get_if<Node>(&*contents)) {
        what = node->what;
        what->queue = queue->id();
    }
    std::unique_ptr<runtime::Enqueuing> enqueuing;
    runtime::Submission submission(
        work, [&] { return what; }, enqueuing);
    const auto sampled = SampledCommand::begin(submission, *queue, *contents, call.kernel);
    Run run = run_as_asked(submission, call, *queue, !what);
    enqueuing.reset();
    if (run.status != CL_SUCCESS) return run.status;

    if (program_event != nullptr) *program_event = run.event.get();
    afterwards([&] {
        if (!run.event) return submission.close_as_lost(records::LossCause::dropped_by_runtime);
        if (program_event != nullptr) next.clRetainEvent(run.event.get());
        if (sampled != nullptr && run.first_pass_ns) sampled->give_up_samples();
        queue->add({std::move(submission), run.event.release(), run.after_call_ns,
                    std::move(*contents), std::move(run.gate), nullptr, run.first_pass_ns,
                    sampled});
        if (sampled != nullptr) sampled->end_submission();
        arm_exit_drain();
    });
    return CL_SUCCESS;
}

}  // namespace warpwave::opencl
