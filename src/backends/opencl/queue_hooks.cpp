// Device times need a queue with profiling enabled. These hooks enable it, and hide that they did.
#include <map>
#include <mutex>
#include <optional>

#include "backends/opencl/cpu_source.hpp"
#include "backends/opencl/enqueue.hpp"
#include "backends/opencl/extensions.hpp"
#include "backends/opencl/sampling.hpp"
#include "base/immortal.hpp"

namespace warpwave::opencl {
namespace {

using PropertyList = std::vector<cl_queue_properties>;

// The queues on which we enabled profiling, with the list that the program should see. An entry
// outlives its queue's release, as the queue's events do, until the handle is used again.
class ForcedQueues {
  public:
    void set(cl_command_queue queue, std::optional<PropertyList> asked_for) {
        const std::lock_guard lock(mutex_);
        lists_.erase(queue);
        if (asked_for) lists_.emplace(queue, std::move(*asked_for));
    }

    std::optional<PropertyList> find(cl_command_queue queue) {
        const std::lock_guard lock(mutex_);
        const auto found = lists_.find(queue);
        return found != lists_.end() ? std::optional(found->second) : std::nullopt;
    }

  private:
    std::mutex mutex_;
    std::map<cl_command_queue, PropertyList> lists_;
};

std::optional<PropertyList> hidden_properties(cl_command_queue queue) {
    std::optional<PropertyList> asked_for;
    runtime::guarded([&] { asked_for = immortal<ForcedQueues>().find(queue); });
    return asked_for;
}

bool needs_forcing(cl_command_queue_properties flags) {
    return (flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0;
}

cl_command_queue created(cl_command_queue queue, std::optional<PropertyList> forced_from) {
    if (queue == nullptr) return nullptr;
    afterwards([&] {
        immortal<ForcedQueues>().set(queue, std::move(forced_from));
        const auto added = add_queue(queue);
        prepare_sampling(*added);
        CpuSource* const cpu = added->cpu_source();
        if (cpu != nullptr && counters::Client::any_exists()) cpu->look_for_workers();
    });
    return queue;
}

// With its terminator, or empty for a null pointer.
PropertyList copy_list(const cl_queue_properties* properties) {
    if (properties == nullptr) return {};
    const cl_queue_properties* end = properties;
    while (*end != 0) end += 2;
    return {properties, end + 1};
}

// Empty if the list is to stay as it is.
PropertyList with_profiling(PropertyList list) {
    for (std::size_t index = 0; index + 1 < list.size(); index += 2) {
        if (list[index] != CL_QUEUE_PROPERTIES) continue;
        if (!needs_forcing(list[index + 1])) return {};
        list[index + 1] |= CL_QUEUE_PROFILING_ENABLE;
        return list;
    }
    if (list.empty()) list.push_back(0);
    list.insert(list.begin(), {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE});
    return list;
}

// Runtimes differ in the list that they report for a queue, so we ask one that is just as the
// program wants it. If creation fails with profiling, the program gets what its own request gives.
cl_command_queue create_from_list(const cl_queue_properties* properties, const auto& create) {
    cl_command_queue plain = create(properties);
    if (plain == nullptr) return nullptr;
    PropertyList reported;
    PropertyList forced;
    runtime::guarded([&] {
        forced = with_profiling(copy_list(properties));
        reported = query_list<cl_queue_properties>(next.clGetCommandQueueInfo, plain,
                                                   CL_QUEUE_PROPERTIES_ARRAY);
    });
    if (forced.empty()) return created(plain, std::nullopt);
    next.clReleaseCommandQueue(plain);
    if (cl_command_queue queue = create(forced.data())) return created(queue, std::move(reported));
    return created(create(properties), std::nullopt);
}

cl_command_queue create_with_properties(cl_context context, cl_device_id device,
                                        const cl_queue_properties* properties, cl_int* status_out) {
    return create_from_list(properties, [&](const cl_queue_properties* list) {
        return next.clCreateCommandQueueWithProperties(context, device, list, status_out);
    });
}

Word create_with_properties_khr(ExtensionCall& call) {
    constexpr std::size_t list_index = 2;
    return to_word(create_from_list(call.argument<const cl_queue_properties*>(list_index),
                                    [&](const cl_queue_properties* list) {
                                        call.set_argument(list_index, list);
                                        return from_word<cl_command_queue>(call.forward());
                                    }));
}

cl_command_queue create(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                        cl_int* status_out) {
    if (needs_forcing(flags)) {
        const auto forced = flags | CL_QUEUE_PROFILING_ENABLE;
        cl_command_queue queue = next.clCreateCommandQueue(context, device, forced, status_out);
        if (queue != nullptr) return created(queue, PropertyList{});
    }
    return created(next.clCreateCommandQueue(context, device, flags, status_out), std::nullopt);
}

cl_int get_info(cl_command_queue queue, cl_command_queue_info name, size_t room, void* out,
                size_t* size_out) {
    if (name == CL_QUEUE_PROPERTIES_ARRAY) {
        const auto list = hidden_properties(queue);
        std::size_t size = 0;
        if (list && next.clGetCommandQueueInfo(queue, name, 0, nullptr, &size) == CL_SUCCESS) {
            return answer(list->data(), list->size() * sizeof list->front(), room, out, size_out);
        }
    }
    const cl_int status = next.clGetCommandQueueInfo(queue, name, room, out, size_out);
    if (name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && out != nullptr &&
        hidden_properties(queue)) {
        *static_cast<cl_command_queue_properties*>(out) &= ~CL_QUEUE_PROFILING_ENABLE;
    }
    return status;
}

cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room, void* out,
                          size_t* size_out) {
    auto* queue = query<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
    if (hidden_properties(queue)) return CL_PROFILING_INFO_NOT_AVAILABLE;
    return next.clGetEventProfilingInfo(event, name, room, out, size_out);
}

// A gate on an out-of-order queue must know when the barriers before it have ended. This makes the
// call through `call(cl_event*)`, or gives nothing if no gate can need it.
std::optional<cl_int> follow_barrier(cl_command_queue handle, cl_event* program_event,
                                     const auto& call) {
    if (!counters::Client::any_exists()) return std::nullopt;
    std::shared_ptr<Queue> queue;
    runtime::guarded([&] { queue = find_queue(handle); });
    if (queue == nullptr || queue->is_in_order() || !queue->can_hold_kernels()) return std::nullopt;

    cl_event event = nullptr;
    std::unique_lock lock(queue->launch_mutex());
    const cl_int status = call(&event);
    if (status != CL_SUCCESS || event == nullptr) return status;
    queue->note_barrier(event);
    lock.unlock();
    if (program_event != nullptr) next.clRetainEvent(*program_event = event);
    afterwards([&] {
        queue->add({runtime::Submission(Work::nothing), event, boottime_ns(), no_records()});
    });
    return status;
}

cl_int barrier_after(cl_command_queue queue, cl_uint count, const cl_event* events,
                     cl_event* program_event) {
    const auto call = [&](cl_event* event) {
        return next.clEnqueueBarrierWithWaitList(queue, count, events, event);
    };
    const auto status = follow_barrier(queue, program_event, call);
    return status ? *status : call(program_event);
}

// The two calls of OpenCL 1.1 give no event, so each is followed by its equal that does.
cl_int repeat_barrier(cl_int status, cl_command_queue queue, cl_uint count,
                      const cl_event* events) {
    if (status != CL_SUCCESS) return status;
    follow_barrier(queue, nullptr, [&](cl_event* event) {
        return next.clEnqueueBarrierWithWaitList(queue, count, events, event);
    });
    return status;
}

cl_int barrier(cl_command_queue queue) {
    return repeat_barrier(next.clEnqueueBarrier(queue), queue, 0, nullptr);
}

cl_int wait_for_events(cl_command_queue queue, cl_uint count, const cl_event* events) {
    return repeat_barrier(next.clEnqueueWaitForEvents(queue, count, events), queue, count, events);
}

cl_int retain(cl_command_queue queue) {
    retain_queue(queue);
    return next.clRetainCommandQueue(queue);
}

cl_int release(cl_command_queue queue) {
    runtime::guarded([&] {
        collect_everywhere(Queue::Effort::opportunistic);
        outside_replay(release_queue, queue);
    });
    const cl_int status = next.clReleaseCommandQueue(queue);
    // Some runtimes finish the queue's commands as they release it.
    afterwards([] {
        collect_everywhere(Queue::Effort::opportunistic);
        watch_released_queues();
    });
    return status;
}

}  // namespace

void install_queue_hooks(cl_icd_dispatch& table) {
    table.clCreateCommandQueue = create;
    table.clCreateCommandQueueWithProperties = create_with_properties;
    table.clGetCommandQueueInfo = get_info;
    table.clGetEventProfilingInfo = get_profiling_info;
    table.clEnqueueBarrierWithWaitList = barrier_after;
    table.clEnqueueBarrier = barrier;
    table.clEnqueueWaitForEvents = wait_for_events;
    table.clRetainCommandQueue = retain;
    table.clReleaseCommandQueue = release;
    hook_extension("clCreateCommandQueueWithPropertiesKHR", create_with_properties_khr);
}

}  // namespace warpwave::opencl
