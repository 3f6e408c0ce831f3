// The calls from which a program learns that commands have finished.
#include <memory>
#include <new>

#include "backends/opencl/enqueue.hpp"
#include "backends/opencl/thread_context.hpp"
#include "services/counting/client.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::opencl {
namespace {

template <auto entry, typename... Arguments>
cl_int wait(Arguments... arguments) {
    const cl_int status = (next.*entry)(arguments...);
    collect_after_wait();
    return status;
}

// A callback must not wait for a thread that collects: the runtime may hold a lock that it needs.
void collect_after_query() {
    const bool may_wait = completion_callback_depth == 0;
    afterwards([may_wait] {
        collect_everywhere(may_wait ? Queue::Effort::after_query : Queue::Effort::opportunistic);
    });
}

// Tools and services may wait for the very thread that runs a callback.
void collect_before_callback() {
    if (counters::Client::any_exists() || sampling::Session::is_expected()) return;
    if (runtime_may_be_gone() || runtime::any_observer_exists()) return;
    collect_everywhere(Queue::Effort::opportunistic);
}

bool is_held_by_us(cl_event event) {
    return any_command_in_flight(
        [event](const Command& command) { return command.event == event; });
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void* out,
                      size_t* size_out) {
    const cl_int status = next.clGetEventInfo(event, name, room, out, size_out);
    if (status != CL_SUCCESS || out == nullptr) return status;
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int*>(out) <= CL_COMPLETE) {
        collect_after_query();
    }
    if (name == CL_EVENT_REFERENCE_COUNT) {
        afterwards([&] {
            if (is_held_by_us(event)) --*static_cast<cl_uint*>(out);
        });
    }
    return status;
}

// Our events keep their queue and context alive, and would put off the destructor callbacks.
cl_int release_context(cl_context context) {
    runtime::guarded([] { collect_everywhere(Queue::Effort::opportunistic); });
    return next.clReleaseContext(context);
}

using EventCallback = void (*)(cl_event, cl_int, void*);

struct Callback {
    EventCallback function;
    void* user_data;

    static void run_early(cl_event event, cl_int status, void* self) {
        const std::unique_ptr<Callback> callback(static_cast<Callback*>(self));
        const Nested nested(early_callback_depth);
        callback->function(event, status, callback->user_data);
    }

    static void run_at_completion(cl_event event, cl_int status, void* self) {
        const std::unique_ptr<Callback> callback(static_cast<Callback*>(self));
        const Nested nested(completion_callback_depth);
        ++running_completion_callbacks;
        runtime::guarded(collect_before_callback);
        callback->function(event, status, callback->user_data);
        --running_completion_callbacks;
    }
};

cl_int set_event_callback(cl_event event, cl_int state, EventCallback function, void* user_data) {
    const bool is_early = state != CL_COMPLETE;
    auto* callback =
        function != nullptr ? new (std::nothrow) Callback{function, user_data} : nullptr;
    if (callback == nullptr) return next.clSetEventCallback(event, state, function, user_data);
    const cl_int status = next.clSetEventCallback(
        event, state, is_early ? Callback::run_early : Callback::run_at_completion, callback);
    if (status != CL_SUCCESS) delete callback;
    return status;
}

cl_event create_user_event(cl_context context, cl_int* status_out) {
    cl_event event = next.clCreateUserEvent(context, status_out);
    if (event != nullptr) count_unset_user_events(1);
    return event;
}

cl_int set_user_event_status(cl_event event, cl_int execution_status) {
    const cl_int status = next.clSetUserEventStatus(event, execution_status);
    if (status == CL_SUCCESS) count_unset_user_events(-1);
    return status;
}

}  // namespace

void install_wait_hooks(cl_icd_dispatch& table) {
    table.clFinish = wait<&cl_icd_dispatch::clFinish>;
    table.clWaitForEvents = wait<&cl_icd_dispatch::clWaitForEvents>;
    table.clGetEventInfo = get_event_info;
    table.clSetEventCallback = set_event_callback;
    table.clReleaseContext = release_context;
    table.clCreateUserEvent = create_user_event;
    table.clSetUserEventStatus = set_user_event_status;
}

}  // namespace warpwave::opencl
