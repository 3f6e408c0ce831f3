#include "backends/amd/streams.hpp"

#include <rocprofiler-sdk/hip/runtime_api_id.h>

#include <atomic>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "backends/amd/functions.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {
namespace {

using Moment = runtime::ObservedStream::Moment;

constexpr std::uint64_t legacy_handle = 1;      // hipStreamLegacy
constexpr std::uint64_t per_thread_handle = 2;  // hipStreamPerThread

constinit thread_local std::uint64_t current_handle [[gnu::tls_model("initial-exec")]] = 0;
constinit thread_local StreamId thread_stream [[gnu::tls_model("initial-exec")]] = {};

struct Streams {
    std::mutex mutex;
    std::unordered_map<std::uint64_t, StreamId> ids;
};

StreamId new_stream_id() {
    static std::atomic<std::uint32_t> last_id{0};
    return static_cast<StreamId>(++last_id);
}

StreamId id_of(std::uint64_t handle) {
    if (handle <= legacy_handle) return StreamId::default_stream;
    if (handle == per_thread_handle) {
        if (thread_stream == StreamId::default_stream) thread_stream = new_stream_id();
        return thread_stream;
    }
    auto& [mutex, ids] = immortal<Streams>();
    const std::lock_guard lock(mutex);
    const auto [entry, is_new] = ids.try_emplace(handle);
    if (is_new) entry->second = new_stream_id();
    return entry->second;
}

// Its handle may be that of an earlier one, as hipDeviceReset destroys streams without a call.
StreamId add_stream(std::uint64_t handle) {
    auto& [mutex, ids] = immortal<Streams>();
    const std::lock_guard lock(mutex);
    return ids[handle] = new_stream_id();
}

// By now, another thread may have a new stream with the same handle.
void remove_stream(std::uint64_t handle, StreamId id) {
    auto& [mutex, ids] = immortal<Streams>();
    const std::lock_guard lock(mutex);
    const auto entry = ids.find(handle);
    if (entry != ids.end() && entry->second == id) ids.erase(entry);
}

void report(const runtime::ObservedStream& stream) {
    const runtime::Audience* const audience = runtime::audience_of(runtime::Topic::streams);
    if (audience == nullptr) return;
    for (runtime::Observer* observer : audience->observers) {
        runtime::Note note;
        observer->on_stream(stream, note);
    }
}

template <std::size_t operation, typename... Values>
std::uint32_t call_real(Values... values) {
    using Signature = std::uint32_t(Values...);
    return reinterpret_cast<Signature*>(route(Family::hip_runtime, operation).real)(values...);
}

template <std::size_t operation, typename... Others>
void hook_creation() {
    set_hook(
        Family::hip_runtime, operation, +[](std::uint64_t* handle, Others... others) {
            const std::uint32_t error = call_real<operation>(handle, others...);
            if (error != 0) return error;
            runtime::guarded([handle] { report({Moment::created, add_stream(*handle), *handle}); });
            return error;
        });
}

std::uint32_t destroy(std::uint64_t handle) {
    StreamId id{};
    runtime::guarded([&] { id = id_of(handle); });
    const std::uint32_t error = call_real<ROCPROFILER_HIP_RUNTIME_API_ID_hipStreamDestroy>(handle);
    if (error != 0) return error;
    remove_stream(handle, id);
    report({Moment::destroyed, id, handle});
    return error;
}

// hipLaunchByPtr takes its stream from an earlier call.
constinit thread_local std::uint64_t configured_handle [[gnu::tls_model("initial-exec")]] = 0;

struct Dim3 {
    std::uint32_t x, y, z;
};

std::uint32_t configure_call(Dim3 grid, Dim3 block, std::size_t shared_bytes,
                             std::uint64_t handle) {
    configured_handle = handle;
    return call_real<ROCPROFILER_HIP_RUNTIME_API_ID_hipConfigureCall>(grid, block, shared_bytes,
                                                                      handle);
}

std::uint32_t launch_configured(const void* function) {
    const StreamUse use(configured_handle, false);
    return call_real<ROCPROFILER_HIP_RUNTIME_API_ID_hipLaunchByPtr>(function);
}

// The start of hipLaunchConfig_t and of HIP_LAUNCH_CONFIG.
struct LaunchConfiguration {
    std::uint32_t sizes[8];
    std::uint64_t stream;
};

template <std::size_t operation, typename... Others>
std::uint32_t launch_with(const LaunchConfiguration* configuration, Others... others) {
    const StreamUse use(configuration != nullptr ? configuration->stream : 0, false);
    return call_real<operation>(configuration, others...);
}

constinit thread_local int graph_launches [[gnu::tls_model("initial-exec")]] = 0;

template <std::size_t operation>
std::uint32_t launch_graph(void* graph, std::uint64_t stream) {
    ++graph_launches;
    const std::uint32_t error = call_real<operation>(graph, stream);
    --graph_launches;
    return error;
}

}  // namespace

void install_stream_hooks() {
    hook_creation<ROCPROFILER_HIP_RUNTIME_API_ID_hipStreamCreate>();
    hook_creation<ROCPROFILER_HIP_RUNTIME_API_ID_hipStreamCreateWithFlags, unsigned>();
    hook_creation<ROCPROFILER_HIP_RUNTIME_API_ID_hipStreamCreateWithPriority, unsigned, int>();
    hook_creation<ROCPROFILER_HIP_RUNTIME_API_ID_hipExtStreamCreateWithCUMask, unsigned,
                  const unsigned*>();
    set_hook(Family::hip_runtime, ROCPROFILER_HIP_RUNTIME_API_ID_hipStreamDestroy, destroy);
    set_hook(Family::hip_runtime, ROCPROFILER_HIP_RUNTIME_API_ID_hipConfigureCall, configure_call);
    set_hook(Family::hip_runtime, ROCPROFILER_HIP_RUNTIME_API_ID_hipLaunchByPtr, launch_configured);
    constexpr auto launch = ROCPROFILER_HIP_RUNTIME_API_ID_hipLaunchKernelExC;
    constexpr auto driver_launch = ROCPROFILER_HIP_RUNTIME_API_ID_hipDrvLaunchKernelEx;
    set_hook(Family::hip_runtime, launch, &launch_with<launch, void*, void*>);
    set_hook(Family::hip_runtime, driver_launch, &launch_with<driver_launch, void*, void*, void*>);
    constexpr auto graph = ROCPROFILER_HIP_RUNTIME_API_ID_hipGraphLaunch;
    constexpr auto per_thread_graph = ROCPROFILER_HIP_RUNTIME_API_ID_hipGraphLaunch_spt;
    set_hook(Family::hip_runtime, graph, &launch_graph<graph>);
    set_hook(Family::hip_runtime, per_thread_graph, &launch_graph<per_thread_graph>);
}

bool is_launching_graph() { return graph_launches > 0; }

StreamId current_stream() { return id_of(current_handle); }

StreamUse::StreamUse(std::uint64_t handle, bool uses_thread_stream)
    : outer_handle_(std::exchange(
          current_handle, handle == 0 && uses_thread_stream ? per_thread_handle : handle)) {}

StreamUse::~StreamUse() {
    if (audience_ != nullptr) tell(Moment::left);
    current_handle = outer_handle_;
}

void StreamUse::tell_observers() {
    const runtime::Audience* const audience = runtime::audience_of(runtime::Topic::streams);
    if (audience == nullptr) return;
    runtime::guarded([&] {
        observed_ = {.id = current_stream(), .handle = current_handle};
        notes_ = runtime::Notes(audience->observers.size());
        audience_ = audience;
        tell(Moment::entered);
    });
}

void StreamUse::tell(Moment moment) {
    observed_.moment = moment;
    for (std::size_t index = 0; index < audience_->observers.size(); ++index) {
        audience_->observers[index]->on_stream(observed_, notes_[index]);
    }
}

}  // namespace warpwave::amd
