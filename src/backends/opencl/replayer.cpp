#include "backends/opencl/replayer.hpp"

#include <algorithm>

#include "backends/opencl/replay_hazards.hpp"
#include "backends/opencl/stragglers.hpp"
#include "backends/opencl/thread_context.hpp"
#include "base/clock.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::opencl {
namespace {

// Most kernels end long before runtime::wait_until would look again.
bool wait_briskly(const std::function<bool()>& is_done) {
    for (std::uint64_t pause_ns = 20'000; pause_ns < ns_per_ms; pause_ns *= 2) {
        if (is_done()) return true;
        sleep_ns(pause_ns);
    }
    return runtime::wait_until(is_done);
}

bool has_ended(cl_event event) { return status_of(event) <= CL_COMPLETE; }

void require_no_unset_user_event() {
    if (!has_unset_user_events()) return;
    throw Error("the program has a user event that it has yet to set, which they may wait for");
}

}  // namespace

void Replayer::run(const std::shared_ptr<counters::Job>& job) {
    job_ = job;
    latest_ = start_run(call_, queue_, job);
    latest_.first_pass_ns = first_pass_ns_;
}

void Replayer::prepare() {
    if (call_.kernel == nullptr) throw Error("they are native kernels, which can change anything");
    if (!call_.wait_list.is_well_formed()) throw Error(WaitList::advice);
    if (runtime_needs_this_thread()) {
        throw Error("they are launched from a callback of OpenCL's, which must not wait");
    }
    require_no_unset_user_event();
    require_repeatable_code(call_.kernel, queue_.device());
    await_earlier_work(require_no_unset_user_event);
}

// More work may have come since prepare(). If its callback enqueues anything, that now waits for
// us, and the work may wait for the callback.
void Replayer::save() {
    constexpr std::uint64_t patience_with_callback_ns = 100 * ns_per_ms;
    require_no_unset_user_event();
    std::uint64_t free_of_callbacks_ns = boottime_ns();
    await_earlier_work([&] {
        if (running_completion_callbacks == 0) free_of_callbacks_ns = boottime_ns();
        if (boottime_ns() < free_of_callbacks_ns + patience_with_callback_ns) return;
        throw Error("earlier work is held up in an event callback, which may be waiting for them");
    });
    snapshot_.emplace(queue_.context(), queue_.device(), writable_objects(call_.kernel),
                      reachable_allocations(call_.kernel, queue_.context()));
}

// Markers, because commands that nobody traces are not followed.
void Replayer::await_earlier_work(const std::function<void()>& while_waiting) const {
    std::vector<OwnedEvent> markers;
    std::vector<std::shared_ptr<Queue>> released;
    for (const auto& queue : all_queues()) {
        if (queue->agent() != queue_.agent() && queue->context() != queue_.context()) continue;
        queue->is_released() ? released.push_back(queue) : markers.push_back(queue->mark());
    }
    const std::span wait_list(call_.wait_list.events, call_.wait_list.count);
    const auto is_running = [](const Command& command) { return !has_ended(command.event); };
    const auto is_idle = [&] {
        std::erase_if(markers, [](const auto& each) { return !each || has_ended(each.get()); });
        std::erase_if(released, [&](const auto& queue) { return !queue->any_command(is_running); });
        if (markers.empty() && released.empty() && std::ranges::all_of(wait_list, has_ended)) {
            return true;
        }
        while_waiting();
        return false;
    };
    if (!wait_briskly(is_idle)) {
        throw Error(
            "earlier work did not finish within the stall limit (--max-stall or "
            "WARPWAVE_MAX_STALL)");
    }
    if (std::ranges::any_of(wait_list, status_of)) throw Error("they wait for a failed command");
}

bool Replayer::await_run() {
    cl_event event = latest_.event.get();
    if (queue_.is_simulated()) queue_.flush();
    if (!wait_briskly([event] { return has_ended(event); })) return false;
    const cl_int status = status_of(event);
    if (status != CL_COMPLETE) job_->fail("they ended in an error");
    latest_.gate != nullptr ? latest_.gate->conclude(status) : job_->on_end();

    const Times times_ns = times_of_latest();
    job_->set_times(times_ns.first, times_ns.second);
    if (!first_pass_ns_) first_pass_ns_ = times_ns;
    return true;
}

Times Replayer::times_of_latest() const {
    cl_event event = latest_.event.get();
    const std::uint64_t queued = device_time(event, CL_PROFILING_COMMAND_QUEUED);
    const std::uint64_t start = device_time(event, CL_PROFILING_COMMAND_START);
    const std::uint64_t end = std::max(start, device_time(event, CL_PROFILING_COMMAND_END));
    if (start == 0) return {latest_.before_call_ns, latest_.before_call_ns};
    std::int64_t offset = queue_.clock().offset_for(queued != 0 ? queued : start,
                                                    latest_.before_call_ns, latest_.after_call_ns);
    if (latest_.gate != nullptr) offset = latest_.gate->tighten(offset, start, end);
    return {start + offset, end + offset};
}

// If the runtime refuses, the memory is as it was, and the program gets that refusal.
void Replayer::run_again(const std::shared_ptr<counters::Job>& job) {
    run(job);
    if (latest_.event != nullptr) return;
    throw Error("the runtime refused a further pass, with error " + std::to_string(latest_.status));
}

}  // namespace warpwave::opencl
