#include "backends/opencl/gate.hpp"

#include <algorithm>
#include <utility>

#include "backends/opencl/gatekeeper.hpp"
#include "backends/opencl/queue.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::opencl {
namespace {

std::atomic<std::size_t> closed_gates{0};

OwnedEvent new_user_event(cl_context context) {
    OwnedEvent event(next.clCreateUserEvent(context, nullptr));
    if (event == nullptr) throw Error("the OpenCL runtime refused the user event that holds them");
    return event;
}

OwnedEvent enqueue_marker(cl_command_queue handle) {
    cl_event marker = nullptr;
    next.clEnqueueMarkerWithWaitList(handle, 0, nullptr, &marker);
    if (marker == nullptr) throw Error("the OpenCL runtime refused the marker that precedes them");
    return OwnedEvent(marker);
}

void flush_queue_of(cl_event event) {
    auto* queue = query<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
    if (const auto known = find_queue(queue)) known->flush();
}

}  // namespace

Gate::Gate(std::shared_ptr<counters::Job> job, const Queue& queue, cl_command_queue handle)
    : job_(std::move(job)),
      measurement_(job_, queue.cpu_source()),
      event_(new_user_event(queue.context())),
      marker_(queue.is_in_order() ? enqueue_marker(handle) : nullptr),
      barrier_(queue.pending_barrier()) {
    if (job_->is_held()) {
        ++closed_gates;
    } else {
        own_turn_.emplace(queue.agent(), counters::Turn::Need::holding);
        job_->on_end();
    }
}

// PoCL drops the callbacks of a failed command, so they must not keep the gate alive.
template <void (Gate::*react)()>
void Gate::on(cl_event event, cl_int state) {
    const auto call = [](cl_event /*event*/, cl_int /*status*/, void* data) {
        const std::unique_ptr<std::weak_ptr<Gate>> gate(static_cast<std::weak_ptr<Gate>*>(data));
        runtime::guarded([&] {
            if (const auto alive = gate->lock()) ((*alive).*react)();
        });
    };
    auto* const data = new std::weak_ptr<Gate>(weak_from_this());
    if (next.clSetEventCallback(event, state, call, data) == CL_SUCCESS) return;
    job_->fail("the OpenCL runtime refused a callback that follows them");
    call(event, state, data);
}

void Gate::hold_successors(const Queue& queue, cl_command_queue handle) {
    rear_event_.reset(next.clCreateUserEvent(queue.context(), nullptr));
    cl_event after = rear_event_.get();
    cl_event marker = nullptr;
    if (after != nullptr) next.clEnqueueMarkerWithWaitList(handle, 1, &after, &marker);
    rear_marker_.reset(marker);
    holds_successors_ = true;
}

void Gate::release_successors() {
    if (rear_event_ != nullptr) next.clSetUserEventStatus(rear_event_.get(), CL_COMPLETE);
    rear_event_.reset();
    rear_marker_.reset();
}

void Gate::follow(cl_event kernel, std::span<const cl_event> wait_list) {
    kernel_ = kernel;
    is_doomed_ = std::ranges::any_of(wait_list, [](cl_event each) { return status_of(each) < 0; });
    if (measurement_.is_on_cpu()) on<&Gate::on_running>(kernel, CL_RUNNING);
    on<&Gate::on_complete>(kernel, CL_COMPLETE);
    unmet_count_ = wait_list.size() + 1;
    for (cl_event event : wait_list) {
        flush_queue_of(event);
        on<&Gate::on_dependency_met>(event, CL_COMPLETE);
    }
    const OwnedEvent barrier = std::move(barrier_);
    cl_event predecessor = marker_ != nullptr ? marker_.get() : barrier.get();
    if (predecessor == nullptr) return on_dependency_met();
    on<&Gate::on_dependency_met>(predecessor, CL_COMPLETE);
}

std::int64_t Gate::tighten(std::int64_t offset, std::uint64_t start, std::uint64_t end) const {
    const auto [let_go_ns, running_ns] = measurement_.moments();
    if (let_go_ns != 0) offset = std::max(offset, static_cast<std::int64_t>(let_go_ns - start));
    if (running_ns != 0) offset = std::max(offset, static_cast<std::int64_t>(running_ns - end));
    return offset;
}

void Gate::discard() {
    job_->cancel();
    open();
    marker_.reset();
}

void Gate::on_dependency_met() {
    if (--unmet_count_ > 0) return;
    auto release = [self = shared_from_this()] { ask_gatekeeper([self] { self->take_turn(); }); };
    own_turn_ ? own_turn_->request(std::move(release)) : job_->request_turn(std::move(release));
}

// On a CPU, the worker is read before it goes on to the next command. A GPU's streams are ended
// through its driver, which must not be called from its own callback.
void Gate::on_complete() {
    if (own_turn_) own_turn_->end();
    const bool ends_here = measurement_.is_on_cpu() || !job_->has_streams();
    if (ends_here) measurement_.end();
    if (!ends_here || holds_successors_) end_on_gatekeeper();
}

void Gate::end_on_gatekeeper() {
    ask_gatekeeper([self = shared_from_this()] {
        self->measurement_.end();
        self->release_successors();
    });
}

// A kernel that will never run would keep its turn, since nobody tells us of its end.
void Gate::take_turn() {
    std::unique_lock lock(kernel_mutex_);
    const bool will_run = kernel_ != nullptr && !is_doomed_ && status_of(kernel_) > CL_COMPLETE;
    lock.unlock();
    will_run ? measurement_.begin() : on_complete();
    marker_.reset();
    open();
}

void Gate::open() {
    const OwnedEvent event = std::move(event_);
    if (event == nullptr) return;
    if (!own_turn_) --closed_gates;
    next.clSetUserEventStatus(event.get(), CL_COMPLETE);
}

void Gate::conclude(cl_int status) {
    const std::lock_guard lock(kernel_mutex_);
    cl_event kernel = std::exchange(kernel_, nullptr);
    if (kernel == nullptr) return;
    const std::uint64_t submitted = device_time(kernel, CL_PROFILING_COMMAND_SUBMIT);
    const std::uint64_t start = device_time(kernel, CL_PROFILING_COMMAND_START);
    const std::uint64_t end = device_time(kernel, CL_PROFILING_COMMAND_END);
    if (own_turn_) own_turn_->end();
    measurement_.report(start - std::min(submitted, start), end - std::min(start, end));
    if (holds_successors_) end_on_gatekeeper();  // a late callback may find us gone
    if (status == CL_COMPLETE) return;
    next.clRetainEvent(kernel);
    ask_gatekeeper([self = shared_from_this(), kernel] { self->let_go_of_failed(kernel); });
}

// PoCL touches a failed command's event whenever another of its dependencies ends, even if it has
// been freed. So it must outlive those that we added.
void Gate::let_go_of_failed(cl_event kernel) {
    open();
    if (marker_ != nullptr && status_of(marker_.get()) <= CL_COMPLETE) marker_.reset();
    if (marker_ == nullptr) return ask_gatekeeper_later([kernel] { next.clReleaseEvent(kernel); });
    ask_gatekeeper_later([self = shared_from_this(), kernel] { self->let_go_of_failed(kernel); });
}

std::size_t Gate::closed_count() { return closed_gates; }

void Gate::forget_all_in_child() {
    closed_gates = 0;
    forget_gatekeeper_in_child();
}

}  // namespace warpwave::opencl
