#include "backends/opencl/transfers.hpp"

namespace warpwave::opencl {
namespace {

using counters::Job;

// It counts nothing, and is only there for its turn.
std::shared_ptr<Job> new_job(const Queue& queue) {
    using Need = counters::Turn::Need;
    return std::make_shared<Job>(queue.agent(), std::vector<Job::Asked>(),
                                 has_unset_user_events() ? Need::holding : Need::nothing,
                                 counters::Passes::one, nullptr);
}

// Otherwise a counted kernel behind it would wait until the next poll. PoCL drops the callbacks of
// a failed command, whose turn ends when it is collected.
void end_on_completion(const std::shared_ptr<Job>& job, cl_event event) {
    const auto end = [](cl_event /*event*/, cl_int /*status*/, void* data) {
        const std::unique_ptr<std::weak_ptr<Job>> owned(static_cast<std::weak_ptr<Job>*>(data));
        if (const auto alive = owned->lock()) alive->on_end();
    };
    auto* const data = new std::weak_ptr<Job>(job);
    if (next.clSetEventCallback(event, CL_COMPLETE, end, data) != CL_SUCCESS) delete data;
}

std::optional<runtime::Description> announcement(const Queue& queue, const auto& describe) {
    std::optional<runtime::Description> what;
    runtime::guarded([&] {
        const Contents contents = describe(queue);
        if (!std::holds_alternative<Node>(contents)) return;
        what = std::get<Node>(contents).what;
        what->queue = queue.id();
    });
    return what;
}

}  // namespace

std::shared_ptr<Queue> queue_on_workers(cl_command_queue handle) noexcept {
    std::shared_ptr<Queue> queue;
    runtime::guarded([&] { queue = find_queue(handle); });
    const bool has_workers =
        queue != nullptr && queue->cpu_source() != nullptr && queue->can_hold_kernels();
    return has_workers ? queue : nullptr;
}

// A gate must have the command's event before anyone waits for it. So a blocking call is made in
// the two steps in which PoCL makes it: the enqueue, and clFinish.
cl_int transfer_in_turn(Work work, const Enqueue& enqueue, Queue& queue, WaitList wait_list,
                        const TransferCall& call,
                        const std::function<Contents(const Queue&)>& describe) {
    std::unique_ptr<runtime::Enqueuing> enqueuing;
    runtime::Submission submission(
        work, [&] { return announcement(queue, describe); }, enqueuing);
    const auto start = [&](WaitList after, cl_event* event) {
        return call(CL_FALSE, after, event);
    };
    const cl_int status = outside_replay([&] {
        std::shared_ptr<Job> job;
        runtime::guarded([&] { job = new_job(queue); });
        Run run = start_run({enqueue.queue, nullptr, wait_list, std::cref(start)}, queue, job);
        if (run.status != CL_SUCCESS) return run.status;

        if (enqueue.program_event != nullptr) *enqueue.program_event = run.event.get();
        runtime::guarded([&] {
            if (!run.event) return submission.close_as_lost(records::LossCause::dropped_by_runtime);
            if (enqueue.program_event != nullptr) next.clRetainEvent(run.event.get());
            if (run.gate == nullptr) end_on_completion(job, run.event.get());
            Contents contents = submission.is_wanted() ? describe(queue) : no_records();
            queue.add({std::move(submission), run.event.release(), run.after_call_ns,
                       std::move(contents), std::move(run.gate), std::move(job)});
            arm_exit_drain();
        });
        if (enqueue.blocking != CL_FALSE) next.clFinish(enqueue.queue);
        return run.status;
    });
    if (enqueue.blocking != CL_FALSE) collect_after_wait();
    return status;
}

}  // namespace warpwave::opencl
