#include <array>
#include <atomic>
#include <optional>
#include <utility>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/cupti.hpp"
#include "backends/cuda/functions.hpp"
#include "runtime/call.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

using runtime::Topic;
using Expect = LaunchTable::Expect;
using Work = runtime::Submission::Work;

// A call that has been entered and has not returned.
struct Frame {
    CUpti_CallbackDomain domain{};
    CUpti_CallbackId function = 0;
    std::optional<runtime::Call> call;
    std::optional<runtime::Allocation> allocation;
    bool has_submission = false;
};

struct ThreadCalls {
    static constexpr std::size_t max_depth = 8;

    // Raw storage, so that the object has no destructor and is usable until the very end of exit.
    alignas(Frame) std::array<std::array<std::byte, sizeof(Frame)>, max_depth> frames;
    std::size_t depth;
    bool is_in_callback;  // our own calls to the driver are reported too

    Frame* slot(std::size_t index) { return reinterpret_cast<Frame*>(frames[index].data()); }
};
constinit thread_local ThreadCalls thread_calls{};

std::array<Role, runtime::max_operations> driver_roles{};
std::atomic<int> captures_in_progress{0};

Topic topic_of(CUpti_CallbackDomain domain, std::size_t depth) {
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) return Topic::cuda_runtime_calls;
    return depth == 0 ? Topic::cuda_driver_calls : Topic::cuda_inner_driver_calls;
}

bool submit(Role role, std::uint32_t call) {
    if (!activity_buffers_are_started()) return false;
    Work work = Work::nothing;
    Expect expect = Expect::anything;
    if (role == Role::launches_kernel) {
        work = Work::kernel;
        if (captures_in_progress == 0) expect = Expect::one_kernel;
    } else if (role == Role::copies) {
        work = Work::copy;
        expect = Expect::any_copies;
    } else if (role == Role::launches_graph) {
        work = {.kernels = 1, .copies = 1};  // the least that is at stake; its nodes are not known
    }
    runtime::Submission submission(work);
    if (!submission.is_wanted()) return false;
    wait_for_buffer_room();
    launches().open(call, std::move(submission), expect);
    return true;
}

void enter(ThreadCalls& calls, CUpti_CallbackDomain domain, CUpti_CallbackId function,
           const CUpti_CallbackData& data) {
    if (calls.depth == ThreadCalls::max_depth) throw Error("CUDA calls are nested too deeply");
    const Topic topic = topic_of(domain, calls.depth);
    Frame& frame = *new (calls.slot(calls.depth++)) Frame{domain, function};
    const auto operation = static_cast<std::uint16_t>(function);
    if (const runtime::Audience* audience = runtime::audience_of(topic, operation)) {
        frame.call.emplace(*audience, runtime::api_of(topic), operation);
    }
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
    if (is_allocation_function(function)) frame.allocation.emplace();
    frame.has_submission = submit(driver_roles[function], data.correlationId);
}

void finish_driver_call(Frame& frame, const CUpti_CallbackData& data) {
    const auto result = *static_cast<const CUresult*>(data.functionReturnValue);
    const Role role = driver_roles[frame.function];
    if (role == Role::begins_capture && result == CUDA_SUCCESS) ++captures_in_progress;
    if (role == Role::ends_capture &&
        (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
         result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)) {
        --captures_in_progress;
    }
    if (result != CUDA_SUCCESS) {
        if (frame.has_submission) launches().call_failed(data.correlationId);
        return;
    }
    if (frame.has_submission) launches().call_returned(data.correlationId, newest_buffer());
    if (frame.allocation) report_allocation(*frame.allocation, frame.function, data);
}

void leave(ThreadCalls& calls, CUpti_CallbackDomain domain, CUpti_CallbackId function,
           const CUpti_CallbackData& data) {
    // The calls in which tracing starts are left without having been entered.
    if (calls.depth == 0) return;
    Frame& frame = *calls.slot(calls.depth - 1);
    if (frame.domain != domain || frame.function != function) return;

    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        runtime::guarded([&] { finish_driver_call(frame, data); });
    }
    --calls.depth;
    frame.~Frame();
}

void on_callback(void* /*user_data*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                 const void* data) {
    ThreadCalls& calls = thread_calls;
    if (std::exchange(calls.is_in_callback, true)) return;
    runtime::guarded([&] {
        if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
            return add_context(static_cast<const CUpti_ResourceData*>(data)->context);
        }
        if (domain != CUPTI_CB_DOMAIN_RUNTIME_API && domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
        const auto& call = *static_cast<const CUpti_CallbackData*>(data);
        (call.callbackSite == CUPTI_API_ENTER ? enter : leave)(calls, domain, id, call);
    });
    calls.is_in_callback = false;
}

// CUPTI's numbers for the functions serve as operation ids; it only ever appends to them.
void enable_functions(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain) {
    const bool is_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    for (std::uint16_t id = 1; id < runtime::max_operations; ++id) {
        const char* cupti_name = nullptr;
        if (cupti.cuptiGetCallbackName(domain, id, &cupti_name) != CUPTI_SUCCESS) continue;
        if (cupti_name == nullptr || !std::string_view(cupti_name).starts_with("cu")) continue;
        const std::string name = public_name(cupti_name);
        const Topic topic = topic_of(domain, 0);
        runtime::define_operation({runtime::api_of(topic), id, name, is_getter(name)});

        bool is_needed = runtime::audience_of(topic, id) != nullptr;
        if (is_driver) {
            driver_roles[id] = role_of(name);
            is_needed = is_needed || driver_roles[id] != Role::none || is_allocation_function(id);
        }
        if (is_needed) {
            check(cupti.cuptiEnableCallback(1, subscriber, domain, id), "enable a callback");
        }
    }
}

}  // namespace

void start_callbacks() {
    // Needed even where no call is traced: it keeps a later profiler from taking our buffers.
    CUpti_SubscriberHandle subscriber = nullptr;
    check(cupti.cuptiSubscribe(&subscriber, on_callback, nullptr), "subscribe");
    check(cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                    CUPTI_CBID_RESOURCE_CONTEXT_CREATED),
          "enable a callback");
    enable_functions(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
    enable_functions(subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
}

}  // namespace warpwave::cuda
