#pragma once

#include "backends/opencl/queue.hpp"
#include "backends/opencl/stragglers.hpp"
#include "backends/opencl/thread_context.hpp"
#include "runtime/call.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::opencl {

using Work = runtime::Submission::Work;

// Runs our bookkeeping after the runtime's part of a call, outside the call's measured time.
void afterwards(const auto& work) {
    if (untraced_call_depth == 0) runtime::stop_clock_of_current_call();
    runtime::guarded(work);
}

inline void collect_after_wait() {
    afterwards([] { collect_everywhere(Queue::Effort::after_wait); });
}

// For a call that changes, maps or frees memory, which a replay on another thread might undo.
auto outside_replay(const auto& call, auto... arguments) {
    const counters::NoReplay no_replay;
    return call(arguments...);
}

// The arguments that every enqueue call has.
struct Enqueue {
    cl_command_queue queue;
    cl_event* program_event;
    cl_bool blocking = CL_FALSE;
};

// Nothing for a batch, or for a queue that we do not know and the runtime may refuse.
std::optional<runtime::Description> describe_early(cl_command_queue handle, const auto& describe) {
    std::optional<runtime::Description> what;
    if constexpr (std::is_same_v<decltype(describe(std::declval<Queue&>())), Node>) {
        runtime::guarded([&] {
            const auto queue = find_queue(handle);
            if (queue == nullptr) return;
            what = describe(*queue).what;
            what->queue = queue->id();
        });
    }
    return what;
}

// Makes an enqueue call through `call(cl_event*)`, and follows the command. `describe(Queue&)`
// gives its Node or Batch. For a tool it also runs before the runtime has checked the arguments.
cl_int follow(Work work, const Enqueue& enqueue, const auto& call, const auto& describe) {
    std::unique_ptr<runtime::Enqueuing> enqueuing;
    runtime::Submission submission(
        work, [&] { return describe_early(enqueue.queue, describe); }, enqueuing);
    cl_event own_event = nullptr;
    const bool needs_own_event = submission.is_wanted() && enqueue.program_event == nullptr;
    const cl_int status =
        outside_replay(call, needs_own_event ? &own_event : enqueue.program_event);
    const std::uint64_t enqueued_ns = submission.is_wanted() ? boottime_ns() : 0;
    enqueuing.reset();

    if (submission.is_wanted() && status == CL_SUCCESS) {
        afterwards([&] {
            cl_event event = needs_own_event ? own_event : *enqueue.program_event;
            if (event == nullptr) {
                return submission.close_as_lost(records::LossCause::dropped_by_runtime);
            }
            if (!needs_own_event) next.clRetainEvent(event);
            const auto queue = queue_of(enqueue.queue);
            queue->add({std::move(submission), event, enqueued_ns, describe(*queue)});
            arm_exit_drain();
        });
    }
    if (enqueue.blocking != CL_FALSE) collect_after_wait();
    return status;
}

}  // namespace warpwave::opencl
