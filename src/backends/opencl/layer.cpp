// The entry points through which an OpenCL loader starts this layer, and the timing of calls.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "backends/opencl/backend.hpp"
#include "backends/opencl/dispatch.hpp"
#include "backends/opencl/gate.hpp"
#include "backends/opencl/queue.hpp"
#include "backends/opencl/sampling.hpp"
#include "backends/opencl/simulator_calls.hpp"
#include "backends/opencl/stragglers.hpp"
#include "backends/opencl/thread_context.hpp"
#include "base/process.hpp"
#include "records/hooks.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::opencl {
namespace {

cl_icd_dispatch layer{};

// The functions that take no handle, or may be given a null one.
template <auto entry>
constexpr bool can_be_first_call() {
    constexpr auto is = [](auto other) {
        if constexpr (std::is_same_v<decltype(entry), decltype(other)>) return entry == other;
        return false;
    };
    using Table = cl_icd_dispatch;
    return is(&Table::clGetPlatformIDs) || is(&Table::clGetPlatformInfo) ||
           is(&Table::clGetDeviceIDs) || is(&Table::clCreateContextFromType) ||
           is(&Table::clGetExtensionFunctionAddress);
}

// Out of line, so that a call which nobody listens to needs no frame for this.
template <std::uint16_t operation, auto entry, typename Result, typename... Arguments>
[[gnu::noinline]] Result listened_to(Arguments... arguments) {
    return as_program_call(operation, hooks.*entry, arguments...);
}

template <std::uint16_t operation, auto entry, typename Result, typename... Arguments>
Result traced(Arguments... arguments) {
    if constexpr (can_be_first_call<entry>()) {
        if (is_starting_loader) return (next.*entry)(arguments...);
        announce_runtime();
    }
    if (runtime::audience_of(runtime::Topic::opencl_calls, operation) != nullptr) [[unlikely]] {
        return listened_to<operation, entry, Result>(arguments...);
    }
    const Nested untraced(untraced_call_depth);
    return (hooks.*entry)(arguments...);
}

void define_operations() {
    const auto define = [](std::uint16_t operation, const char* name) {
        runtime::define_operation({records::Api::opencl, operation, name});
    };
#define CORE(id, name, ...) define(id, #name);
#define EXTENSION(id, name) define(id, #name);
#include "backends/opencl/functions.inc"
#undef CORE
#undef EXTENSION
}

template <std::uint16_t operation, auto entry>
void trace() {
    if (next.*entry != nullptr) layer.*entry = traced<operation, entry>;
}

void build_tables() {
    hooks = next;
    install_argument_hooks(hooks);
    install_copy_hooks(hooks);
    install_extension_hooks(hooks);
    install_kernel_hooks(hooks);
    install_memory_hooks(hooks);
    install_program_hooks(hooks);
    install_queue_hooks(hooks);
    install_source_line_hooks(hooks);
    install_wait_hooks(hooks);
#define CORE(id, name, ...) trace<id, &cl_icd_dispatch::name>();
#define EXTENSION(id, name)
#include "backends/opencl/functions.inc"
}

// ocl-icd cuts OPENCL_LAYERS at the first colon, in place, so child processes would lose the
// user's own layers.
void restore_layer_list() {
    const std::string whole = environment_variable(records::opencl_layers_variable);
    const std::string cut = environment_variable("OPENCL_LAYERS");
    if (!cut.empty() && whole.starts_with(cut + ":")) setenv("OPENCL_LAYERS", whole.c_str(), 1);
}

void start_afresh_in_child() {
    forget_queues_in_child();
    forget_simulator_calls_in_child();
    forget_samples_in_child();
    forget_stragglers_in_child();
    Gate::forget_all_in_child();
}

cl_int start(cl_uint entry_count, const cl_icd_dispatch* below, cl_uint* entry_count_out,
             const cl_icd_dispatch** table_out) {
    if (below == nullptr || entry_count_out == nullptr || table_out == nullptr) {
        return CL_INVALID_VALUE;
    }
    // The loader that we started to list agents may not be the one that the program goes on to use.
    const bool is_first = !layer_is_started.exchange(true);
    if (!is_first && runtime_is_in_use) {
        runtime::guarded([] {
            runtime::warn("the program has a second OpenCL loader, whose calls are not traced");
        });
        return CL_INVALID_OPERATION;
    }

    const std::size_t table_bytes = std::min(sizeof next, entry_count * sizeof(void*));
    std::memcpy(&next, below, table_bytes);
    layer = next;
    runtime::initialize();
    runtime::guarded([is_first] {
        // We call through `next` until the process ends.
        keep_loaded(reinterpret_cast<const void*>(next.clGetPlatformIDs));
        restore_layer_list();
        build_tables();
        if (!is_first) return;
        define_operations();
        pthread_atfork(nullptr, nullptr, start_afresh_in_child);
        arm_exit_drain();
    });
    *entry_count_out = static_cast<cl_uint>(table_bytes / sizeof(void*));
    *table_out = &layer;
    return CL_SUCCESS;
}

}  // namespace
}  // namespace warpwave::opencl

extern "C" {

cl_int clGetLayerInfo(cl_uint name, size_t room, void* out, size_t* size_out) {
    using warpwave::opencl::answer;
    constexpr cl_uint api_version_query = 0x4240;
    constexpr cl_uint name_query = 0x4241;
    constexpr cl_uint api_version = 100;
    if (name == api_version_query) {
        return answer(&api_version, sizeof api_version, room, out, size_out);
    }
    if (name == name_query) return answer("warpwave", sizeof "warpwave", room, out, size_out);
    return CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entry_count, const cl_icd_dispatch* below, cl_uint* entry_count_out,
                   const cl_icd_dispatch** table_out) {
    return warpwave::opencl::start(entry_count, below, entry_count_out, table_out);
}

// Recent Khronos loaders skip a layer that lacks these two.
cl_int clInitLayerWithProperties(cl_uint entry_count, const cl_icd_dispatch* below,
                                 cl_uint* entry_count_out, const cl_icd_dispatch** table_out,
                                 const cl_properties* /*properties*/) {
    return warpwave::opencl::start(entry_count, below, entry_count_out, table_out);
}

cl_int clDeinitLayer() { return CL_SUCCESS; }

}  // extern "C"
