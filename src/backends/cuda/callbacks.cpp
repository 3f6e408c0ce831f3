// CUPTI's callbacks: which are enabled, and the calls that each thread is in.
#include <array>
#include <optional>
#include <utility>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/contexts.hpp"
#include "backends/cuda/cupti.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/driver_call.hpp"
#include "backends/cuda/functions.hpp"
#include "backends/cuda/launch_names.hpp"
#include "backends/cuda/module_callback.hpp"
#include "backends/cuda/module_unload.hpp"
#include "backends/cuda/pc_sampler.hpp"
#include "runtime/call.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::cuda {
namespace {

using runtime::Topic;

// A call that has been entered and has not returned.
struct Frame {
    Frame(CUpti_CallbackDomain its_domain, CUpti_CallbackId its_function)
        : domain(its_domain), function(its_function) {}

    bool is_of(CUpti_CallbackDomain a_domain, CUpti_CallbackId a_function) const {
        return domain == a_domain && function == a_function;
    }

    CUpti_CallbackDomain domain;
    CUpti_CallbackId function;
    std::optional<runtime::Call> call;
    std::optional<DriverCall> driver_call;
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
std::array<DriverFunction, runtime::max_operations> driver_functions{};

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

// A capture that began during a rest may go on after it.
bool is_followed_at_rest(CUpti_CallbackDomain domain, CUpti_CallbackId function) {
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return false;
    const Role role = driver_functions[function].role;
    return role == Role::begins_capture || role == Role::ends_capture;
}

void enter(ThreadCalls& calls, CUpti_CallbackDomain domain, CUpti_CallbackId function,
           const CUpti_CallbackData& data) {
    if (calls.depth == 0 && is_resting && !is_followed_at_rest(domain, function)) return;
    const Topic topic = topic_of(domain, calls.depth);
    const auto operation = static_cast<std::uint16_t>(function);
    const runtime::Audience* const audience = runtime::audience_of(topic, operation);
    const bool is_followed =
        domain == CUPTI_CB_DOMAIN_DRIVER_API && driver_functions[function].is_followed();
    // The exit of a call that has no frame must not pass for that of the one around it.
    if (calls.depth > 0 && audience == nullptr && !is_followed &&
        !calls.slot(calls.depth - 1)->is_of(domain, function)) {
        return;
    }

    if (calls.depth == ThreadCalls::max_depth) throw Error("CUDA calls are nested too deeply");
    Frame& frame = *new (calls.slot(calls.depth++)) Frame(domain, function);
    if (audience != nullptr) {
        frame.call.emplace(*audience, runtime::api_of(topic), operation, arguments_of(data));
    }
    if (is_followed) frame.driver_call.emplace(driver_functions[function]).enter(data);
}

void leave(ThreadCalls& calls, CUpti_CallbackDomain domain, CUpti_CallbackId function,
           const CUpti_CallbackData& data) {
    // The calls in which tracing starts are left without having been entered.
    if (calls.depth == 0) return;
    Frame& frame = *calls.slot(calls.depth - 1);
    if (!frame.is_of(domain, function)) return;

    if (frame.driver_call) runtime::guarded([&] { frame.driver_call->leave(data); });
    if (frame.call && frame.call->is_observed()) {
        frame.call->set_arguments(arguments_of(data));
        frame.call->set_result(result_of(data));
    }
    // Before the slot is free, because tools' callbacks may make calls.
    frame.~Frame();
    --calls.depth;
}

const CUpti_ModuleResourceData& module_of(const CUpti_ResourceData& data) {
    return *static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        forget_kernel_names();  // another may have ended, and its modules with it
        return add_context(data.context);
    }
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        runtime::guarded([&] { CountingDevice::leave_context(data.context); });
        runtime::guarded([&] { PcSampler::leave_context(data.context); });
        forget_context(data.context);
        return forget_memory_of(data.context);
    }
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
        const ModuleCallback callback;
        return add_module(data.context, module_of(data));
    }
    if (id != CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) return;
    // For a module that goes with its context. While CUPTI samples or counts, this deadlocks.
    if (!ModuleUnload::is_under_way() && !PcSampler::is_any_enabled() &&
        !CountingDevice::is_any_open()) {
        collect_activity();
    }
    const ModuleCallback callback;
    remove_module(data.context, module_of(data));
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
        if (domain == CUPTI_CB_DOMAIN_DRIVER_API) driver_functions[id] = driver_function(id, name);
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
           driver_functions[function.id].is_followed();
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
    if (follows_modules()) {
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
    forget_kernel_names();
    is_resting = false;
}

}  // namespace warpwave::cuda
