#include "backends/opencl/queue.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "backends/opencl/gate.hpp"
#include "backends/opencl/handle_table.hpp"
#include "backends/opencl/sampling.hpp"
#include "backends/opencl/simulator_calls.hpp"
#include "backends/opencl/thread_context.hpp"
#include "base/clock.hpp"
#include "base/immortal.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::opencl {
namespace {

using records::Timing;

constexpr std::size_t commands_between_polls = 64;

struct Queues {
    HandleTable<Queue> by_handle;
    std::mutex mutex;
    std::vector<std::shared_ptr<Queue>> all;
};

Queues& queues() { return immortal<Queues>(); }

bool keeps_order(cl_command_queue queue) {
    const auto properties =
        query<cl_command_queue_properties>(next.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

}  // namespace

Batch no_records() { return std::make_shared<std::vector<Node>>(); }

Queue::Queue(cl_command_queue handle)
    : handle_(handle),
      device_handle_(query<cl_device_id>(next.clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE)),
      context_(query<cl_context>(next.clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT)),
      device_(device_of(device_handle_)),
      id_(runtime::new_queue_id()),
      in_order_(keeps_order(handle)) {}

void Queue::add(Command&& command) {
    const Node* const node = std::get_if<Node>(&command.contents);
    if (node != nullptr && std::holds_alternative<records::KernelDispatch>(node->what.event)) {
        command.submission.name_kernel(std::get<records::KernelDispatch>(node->what.event).kernel);
    }
    std::size_t count = 0;
    {
        const std::lock_guard lock(new_commands_mutex_);
        new_commands_.push_back(std::move(command));
        count = ++command_count_;
    }
    if (count >= count_at_next_poll_) collect(Effort::exhaustive);
}

// Threads that share a queue may add their commands in another order than they enqueued them. One
// that has ended must not be hidden behind a later one, which may be held until we see that.
void Queue::take_in_new_commands() {
    const std::lock_guard lock(new_commands_mutex_);
    for (Command& command : new_commands_) {
        auto place = commands_.end();
        while (place != commands_.begin() && std::prev(place)->enqueued_ns > command.enqueued_ns) {
            --place;
        }
        commands_.insert(place, std::move(command));
    }
    new_commands_.clear();
}

void Queue::collect(Effort effort) {
    if (early_callback_depth > 0 || (is_simulated() && !thread_may_use_simulator())) return;
    std::unique_lock lock(collect_mutex_, std::defer_lock);
    if (effort != Effort::opportunistic && effort != Effort::exhaustive) {
        lock.lock();
    } else if (!lock.try_lock()) {
        return;
    }
    take_in_new_commands();

    // Without a limit, waiting for each of many commands in turn would take quadratic time.
    const bool looks_at_all = effort == Effort::exhaustive || effort == Effort::complete;
    const std::size_t patience = in_order_      ? 1
                                 : looks_at_all ? commands_.size()
                                                : 16 * commands_between_polls;
    // In small pieces: a large allocation makes glibc merge the blocks that the runtime reuses.
    std::deque<cl_event> finished;
    std::vector<std::shared_ptr<SampledCommand>> sampled;
    auto seen_end = commands_.begin();
    for (std::size_t unfinished = 0; seen_end != commands_.end() && unfinished < patience;) {
        Command& command = *seen_end++;
        if (const cl_int status = status_of(command.event); status > CL_COMPLETE) {
            ++unfinished;
        } else {
            record(command, status);
            finished.push_back(std::exchange(command.event, nullptr));
            if (command.sampled != nullptr) sampled.push_back(std::move(command.sampled));
        }
    }
    const auto is_recorded = [](const Command& command) { return command.event == nullptr; };
    commands_.erase(std::remove_if(commands_.begin(), seen_end, is_recorded), seen_end);

    const std::size_t left = command_count_ -= finished.size();
    count_at_next_poll_ = (in_order_ ? left : 2 * left) + commands_between_polls;
    // A release can run the program's destructor callbacks, which may call anything.
    lock.unlock();
    sampled.clear();
    unload_released_code();
    for (cl_event event : finished) release(event);
}

void Queue::release(cl_event event) {
    if (event == barrier_) {
        const std::lock_guard lock(launch_mutex_);
        if (event == barrier_) barrier_ = nullptr;
    }
    next.clReleaseEvent(event);
}

OwnedEvent Queue::pending_barrier() const {
    cl_event barrier = barrier_;
    if (barrier == nullptr || status_of(barrier) <= CL_COMPLETE) return nullptr;
    next.clRetainEvent(barrier);
    return OwnedEvent(barrier);
}

records::DeviceWork Queue::read_times(const Command& command, cl_int status) {
    records::DeviceWork work{.queue = id_, .stream = static_cast<StreamId>(id_)};
    work.timing = status < 0 ? Timing::failed : Timing::missing;
    if (status < 0) return work;
    const std::uint64_t queued = device_time(command.event, CL_PROFILING_COMMAND_QUEUED);
    const std::uint64_t start = device_time(command.event, CL_PROFILING_COMMAND_START);
    const std::uint64_t end = device_time(command.event, CL_PROFILING_COMMAND_END);
    if (start == 0 || end < start) return work;

    const std::uint64_t submitted_ns = command.submission.submitted_ns();
    std::int64_t offset =
        device_.clock.offset_for(queued != 0 ? queued : start, submitted_ns, command.enqueued_ns);
    if (command.gate != nullptr) offset = command.gate->tighten(offset, start, end);
    if (command.sampled != nullptr) offset = command.sampled->clock_offset_ns();
    // A change of the offset must not make commands overlap that did not.
    if (in_order_ && start >= last_device_end_ns_ && start + offset < last_end_ns_) {
        offset = static_cast<std::int64_t>(last_end_ns_ - start);
    }
    work.timing = Timing::measured;
    work.start_ns = start + offset;
    work.end_ns = end + offset;
    if (std::holds_alternative<Batch>(command.contents)) {
        // Runtimes disagree on when a command buffer starts (for PoCL it is at its end).
        work.timing = Timing::batch;
        work.start_ns = std::min(std::max(submitted_ns, in_order_ ? last_end_ns_ : 0), work.end_ns);
    }
    if (command.sampled != nullptr) command.sampled->set_times(work, offset);
    last_device_end_ns_ = end;
    last_end_ns_ = work.end_ns;
    if (command.first_pass_ns) std::tie(work.start_ns, work.end_ns) = *command.first_pass_ns;
    return work;
}

void Queue::record(Command& command, cl_int status) {
    if (command.gate != nullptr) command.gate->conclude(status);
    const records::DeviceWork times = read_times(command, status);
    if (std::max(times.end_ns, last_end_ns_) > noticed_ns_) noticed_ns_ = boottime_ns();
    last_end_ns_ = std::min(last_end_ns_, noticed_ns_);

    const auto deliver = [&](const Node& node) {
        runtime::Description what = node.what;
        what.queue = id_;
        auto& work = std::visit(
            [](auto& event) -> auto& { return event.work; }, what.event);
        const records::DeviceWork described = std::exchange(work, times);
        work.graph = described.graph;
        work.graph_node = described.graph_node;
        command.submission.deliver(what, noticed_ns_);
    };
    if (const Batch* batch = std::get_if<Batch>(&command.contents)) {
        std::for_each((*batch)->begin(), (*batch)->end(), deliver);
    } else {
        deliver(std::get<Node>(command.contents));
    }
    if (command.sampled != nullptr) command.sampled->conclude(noticed_ns_);
    command.submission.close();
}

bool Queue::any_command(const std::function<bool(const Command&)>& test) {
    const std::lock_guard lock(collect_mutex_);
    take_in_new_commands();
    return std::any_of(commands_.begin(), commands_.end(), test);
}

bool Queue::can_hold_kernels() const {
    if (is_simulated()) return false;
    return cpu_source() == nullptr || cpu_source()->has_own_workers();
}

OwnedEvent Queue::mark() const {
    cl_event marker = nullptr;
    if (next.clEnqueueMarkerWithWaitList(handle_, 0, nullptr, &marker) != CL_SUCCESS)
        return nullptr;
    flush();
    return OwnedEvent(marker);
}

void Queue::flush() const {
    if (cl_command_queue handle = handle_) next.clFlush(handle);
}

std::shared_ptr<Queue> add_queue(cl_command_queue handle) {
    auto queue = queues().by_handle.insert(handle, std::make_shared<Queue>(handle));
    const std::lock_guard lock(queues().mutex);
    if (queue->is_simulated()) watch_calls_for_simulator();
    std::erase_if(queues().all,
                  [](const auto& old) { return old.use_count() == 1 && old->is_idle(); });
    return queues().all.emplace_back(std::move(queue));
}

std::shared_ptr<Queue> find_queue(cl_command_queue handle) {
    return queues().by_handle.find(handle);
}

std::shared_ptr<Queue> queue_of(cl_command_queue handle) {
    auto queue = find_queue(handle);
    return queue != nullptr ? queue : add_queue(handle);
}

void retain_queue(cl_command_queue handle) { queues().by_handle.retain(handle); }

void release_queue(cl_command_queue handle) {
    if (const auto queue = queues().by_handle.release(handle)) queue->forget_handle();
}

// Built over the old object, whose destructor would close the parent's submissions.
void forget_queues_in_child() { std::construct_at(&queues()); }

std::vector<std::shared_ptr<Queue>> all_queues() {
    const std::lock_guard lock(queues().mutex);
    return queues().all;
}

std::vector<std::shared_ptr<Queue>> busy_queues() {
    std::vector<std::shared_ptr<Queue>> busy;
    const std::lock_guard lock(queues().mutex);
    std::copy_if(queues().all.begin(), queues().all.end(), std::back_inserter(busy),
                 [](const auto& queue) { return !queue->is_idle(); });
    return busy;
}

bool any_command_in_flight(const std::function<bool(const Command&)>& test) {
    if (early_callback_depth > 0) return false;
    const auto busy = busy_queues();
    return std::any_of(busy.begin(), busy.end(),
                       [&](const auto& queue) { return queue->any_command(test); });
}

void collect_everywhere(Queue::Effort effort) {
    for (const auto& queue : busy_queues()) queue->collect(effort);
    if (effort == Queue::Effort::after_wait) deliver_samples_after_wait();
}

bool runtime_needs_this_thread() {
    if (early_callback_depth > 0 || completion_callback_depth > 0) return true;
    return std::ranges::any_of(all_queues(), [](const auto& queue) {
        return queue->cpu_source() != nullptr && queue->cpu_source()->owns_this_thread();
    });
}

}  // namespace warpwave::opencl
