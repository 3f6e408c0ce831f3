#include <array>
#include <optional>
#include <utility>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/contexts.hpp"
#include "backends/cuda/cupti.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/functions.hpp"
#include "backends/cuda/launch_names.hpp"
#include "backends/cuda/passage.hpp"
#include "backends/cuda/pc_sampler.hpp"
#include "backends/cuda/replay_batch.hpp"
#include "runtime/call.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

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
    std::optional<BatchBreak> batch_break;
    std::optional<runtime::Allocation> allocation;
    std::shared_ptr<OwnRecord> own_record;  // must outlast the enqueuing
    std::unique_ptr<runtime::Enqueuing> enqueuing;
    std::unique_ptr<Passage> passage;
    PcSampler::Entry sampling;
    std::optional<counters::NoReplay> no_replay;
    bool has_submission = false;
};

struct ThreadCalls {
    static constexpr std::size_t max_depth = 8;

    // Raw storage, so that the object has no destructor and is usable until the very end of exit.
    alignas(Frame) std::array<std::array<std::byte, sizeof(Frame)>, max_depth> frames;
    std::size_t depth;

    Frame* slot(std::size_t index) { return reinterpret_cast<Frame*>(frames[index].data()); }
};
constinit thread_local ThreadCalls thread_calls{};

// While it is set no call is entered. The callbacks stay enabled: if CUPTI misses the exit of a
// call, it gives all of that thread's later calls one correlation id.
std::atomic<bool> is_resting{false};

CUpti_SubscriberHandle subscriber = nullptr;
std::array<Role, runtime::max_operations> driver_roles{};
std::array<bool, runtime::max_operations> ends_batch{};  // launches decide for themselves

std::vector<records::Operation>& functions() { return immortal<std::vector<records::Operation>>(); }

runtime::Arguments arguments_of(const CUpti_CallbackData& data) {
    return {data.functionParams, runtime::Arguments::size_in_table};
}

// All results are statuses but these few.
std::uint64_t result_of(const CUpti_CallbackData& data) {
    const std::string_view name = data.functionName;
    if (data.functionReturnValue == nullptr || name.starts_with("cudaCreateChannelDesc")) return 0;
    if (name.starts_with("cudaGetError"))
        return *static_cast<std::uintptr_t*>(data.functionReturnValue);
    return *static_cast<std::uint32_t*>(data.functionReturnValue);
}

Topic topic_of(CUpti_CallbackDomain domain, std::size_t depth) {
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) return Topic::cuda_runtime_calls;
    return depth == 0 ? Topic::cuda_driver_calls : Topic::cuda_inner_driver_calls;
}

// What is captured into a graph does not run, and we do not know which streams are capturing.
std::optional<runtime::Description> describe(const Frame& frame, const CUpti_CallbackData& data) {
    std::optional<runtime::Description> what;
    if (driver_roles[frame.function] == Role::fills) {
        what = {records::MemoryCopy{.operation = records::CopyOperation::memset}};
    } else if (!is_capturing()) {
        runtime::guarded([&] { what = describe_call(frame.function, data); });
    }
    return what;
}

void submit(Frame& frame, const CUpti_CallbackData& data) {
    if (!activity_buffers_are_started()) return;
    const Role role = driver_roles[frame.function];
    Work work = Work::nothing;
    Expect expect = Expect::anything;
    if (role == Role::launches_kernel) {
        work = Work::kernel;
        if (!is_capturing()) expect = Expect::one_kernel;
    } else if (role == Role::copies || role == Role::fills) {
        work = Work::copy;
        expect = Expect::any_copies;
    } else if (role == Role::launches_graph) {
        work = {.kernels = 1, .copies = 1};  // the least that is at stake; its nodes are not known
    }
    runtime::Submission submission(
        work, [&] { return describe(frame, data); }, frame.enqueuing);
    if (role == Role::launches_kernel && submission.has_recorded_kernel()) {
        submission.name_kernel(KernelId::none, text_of_kernel_name(data.symbolName));
    }
    const bool has_work = work.kernels + work.copies > 0;
    if (counters::Client::any_exists() && (has_work || role == Role::begins_capture)) {
        runtime::guarded([&] {
            frame.passage = std::make_unique<Passage>(role, frame.function, data, submission);
        });
    }
    if (has_work) wait_for_buffer_room();
    if (sampling::Session::is_expected() && (work.kernels > 0 || role == Role::begins_capture)) {
        runtime::guarded([&] { frame.sampling = PcSampler::enter(data.context, submission); });
    }
    if (frame.passage != nullptr) {
        runtime::guarded([&] { frame.own_record = frame.passage->enter(submission); });
    }
    // CUPTI records unwanted work too, which must not pass for work that has no known call.
    if (!has_work || frame.own_record != nullptr) return;
    launches().open(data.correlationId, std::move(submission), expect);
    frame.has_submission = true;
}

// Instruction counts go with their module. And while PC sampling is enabled, asking CUPTI for
// records in the module's own callback deadlocks.
void prepare_unload() {
    if (runtime::settings().probes_kernels) CountingDevice::await_all(false);
    if (!PcSampler::is_any_enabled()) return;
    PcSampler::await_all(false);
    await_activity(false);
}

// A capture that began during a rest may go on after it.
bool is_followed_at_rest(CUpti_CallbackDomain domain, CUpti_CallbackId function) {
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return false;
    const Role role = driver_roles[function];
    return role == Role::begins_capture || role == Role::ends_capture;
}

void enter(ThreadCalls& calls, CUpti_CallbackDomain domain, CUpti_CallbackId function,
           const CUpti_CallbackData& data) {
    if (calls.depth == 0 && is_resting && !is_followed_at_rest(domain, function)) return;
    if (calls.depth == ThreadCalls::max_depth) throw Error("CUDA calls are nested too deeply");
    const Topic topic = topic_of(domain, calls.depth);
    Frame& frame = *new (calls.slot(calls.depth++)) Frame{domain, function};
    const auto operation = static_cast<std::uint16_t>(function);
    if (const runtime::Audience* audience = runtime::audience_of(topic, operation)) {
        frame.call.emplace(*audience, runtime::api_of(topic), operation, arguments_of(data));
    }
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
    if (is_allocation_function(function)) begin_allocation(frame.allocation, function, data);
    const Role role = driver_roles[function];
    if (ends_batch[function]) frame.batch_break.emplace();
    if (role == Role::loads_module) begin_loading_module();
    if (role == Role::unloads_module) runtime::guarded(prepare_unload);
    if (role == Role::changes_memory || role == Role::shares_memory) frame.no_replay.emplace();
    runtime::guarded([&] { submit(frame, data); });
    if (role == Role::launches_kernel && frame.passage == nullptr) frame.batch_break.emplace();
    if (role == Role::begins_capture) begin_capture();
}

void finish_driver_call(Frame& frame, const CUpti_CallbackData& data) {
    const auto result = *static_cast<const CUresult*>(data.functionReturnValue);
    const Role role = driver_roles[frame.function];
    if (role == Role::begins_capture && result != CUDA_SUCCESS) end_capture();
    if (role == Role::ends_capture &&
        (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
         result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)) {
        end_capture();
    }
    frame.sampling.reset();
    if (const auto passage = std::move(frame.passage)) {
        runtime::guarded([&] { passage->leave(result == CUDA_SUCCESS); });
    }
    if (frame.no_replay && result == CUDA_SUCCESS) follow_memory(role, frame.function, data);
    frame.no_replay.reset();
    if (result != CUDA_SUCCESS) {
        if (frame.has_submission) launches().call_failed(data.correlationId);
        return;
    }
    if (frame.has_submission) launches().call_returned(data.correlationId, newest_buffer());
    if (role == Role::loads_module) {
        // Each of these functions takes the place for the handle first.
        end_loading_module(**static_cast<CUmodule* const*>(data.functionParams));
    }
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
    if (frame.call && frame.call->is_observed()) {
        frame.call->set_arguments(arguments_of(data));
        frame.call->set_result(result_of(data));
    }
    // Before the slot is free, because tools' callbacks may make calls.
    frame.~Frame();
    --calls.depth;
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) return add_context(data.context);
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        runtime::guarded([&] { CountingDevice::leave_context(data.context); });
        runtime::guarded([&] { PcSampler::leave_context(data.context); });
        forget_context(data.context);
        return forget_memory_of(data.context);
    }
    if (id != CUPTI_CBID_RESOURCE_MODULE_LOADED &&
        id != CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
        return;
    }
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) return add_module(data.context, module);
    if (!PcSampler::is_any_enabled()) collect_activity();
    remove_module(data.context, module);
}

void on_callback(void* /*user_data*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                 const void* data) {
    runtime::guarded([&] {
        const bool is_ours = own_call_depth > 0;
        if (!is_ours) announce_runtime();
        if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
            if (data == nullptr) return;
            return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
        }
        if (domain != CUPTI_CB_DOMAIN_RUNTIME_API && domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
        if (is_ours) return;
        const auto& call = *static_cast<const CUpti_CallbackData*>(data);
        (call.callbackSite == CUPTI_API_ENTER ? enter : leave)(thread_calls, domain, id, call);
    });
}

void enable(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    check(cupti.cuptiEnableCallback(1, subscriber, domain, id), "enable a callback");
}

// CUPTI's numbers for the functions serve as operation ids; it only ever appends to them.
void define_functions(CUpti_CallbackDomain domain) {
    for (std::uint16_t id = 1; id < runtime::max_operations; ++id) {
        const char* cupti_name = nullptr;
        if (cupti.cuptiGetCallbackName(domain, id, &cupti_name) != CUPTI_SUCCESS) continue;
        if (cupti_name == nullptr || !std::string_view(cupti_name).starts_with("cu")) continue;
        const std::string name = public_name(cupti_name);
        functions().push_back({runtime::api_of(topic_of(domain, 0)), id, name, is_getter(name)});
        runtime::define_operation(functions().back());
        if (domain != CUPTI_CB_DOMAIN_DRIVER_API) continue;
        driver_roles[id] = role_of(name);
        ends_batch[id] = runtime::settings().batches_replays &&
                         driver_roles[id] != Role::launches_kernel && !is_harmless_to_batch(name);
    }
}

CUpti_CallbackDomain domain_of(const records::Operation& function) {
    const bool is_driver = function.api == records::Api::cuda_driver;
    return is_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
}

bool is_needed(const records::Operation& function) {
    if (function.api == records::Api::cuda_runtime) {
        return runtime::may_be_wanted(Topic::cuda_runtime_calls, function);
    }
    return runtime::may_be_wanted(Topic::cuda_driver_calls, function) ||
           driver_roles[function.id] != Role::none || is_allocation_function(function.id) ||
           ends_batch[function.id];
}

}  // namespace

void start_callbacks() {
    // Needed even where no call is traced: it keeps a later profiler from taking our buffers.
    check(cupti.cuptiSubscribe(&subscriber, on_callback, nullptr), "subscribe");
    define_functions(CUPTI_CB_DOMAIN_RUNTIME_API);
    define_functions(CUPTI_CB_DOMAIN_DRIVER_API);
    enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
}

void rest_callbacks() { is_resting = true; }

void enable_callbacks_for_rest() {
    for (const records::Operation& function : functions()) {
        const CUpti_CallbackDomain domain = domain_of(function);
        if (is_followed_at_rest(domain, function.id)) enable(domain, function.id);
    }
}

void enable_wanted_callbacks() {
    if (runtime::expects_tools()) {
        // Tools start at the first of these two that the program causes.
        enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
        enable(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuInit);
    }
    if (runtime::expects_tools() || counters::Client::any_exists() ||
        runtime::settings().inspects_kernels) {
        enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
        enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
        enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
    }
    // Otherwise CUPTI sees no more launches once SASS metrics have been disabled.
    if (runtime::settings().probes_kernels) {
        check(cupti.cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE), "enable callbacks");
    }
    for (const records::Operation& function : functions()) {
        if (is_needed(function)) enable(domain_of(function), function.id);
    }
    is_resting = false;
}

}  // namespace warpwave::cuda
