// Code objects and kernel symbols: says which kernels the program loaded, and how often each ran.
//
//   load code object 1
//     kernel 1 is increment
//   unload code object 1
//     increment: 3 dispatches
//   dispatches: 3, without a name: 0
//
// A dispatch record has only the id of its kernel. The name comes earlier, when the code object
// that holds the kernel is loaded: an OpenCL program or a CUDA module.

#include <rocprofiler-sdk/rocprofiler.h>

#include <cinttypes>
#include <cstdio>
#include <mutex>
#include <string>
#include <unordered_map>

#define CHECK(call) check(call, #call)

namespace {

using CodeObject = rocprofiler_callback_tracing_code_object_load_data_t;
using Symbol = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;
using Dispatch = rocprofiler_buffer_tracing_kernel_dispatch_record_t;

void check(rocprofiler_status_t status, const char* call) {
    if (status == ROCPROFILER_STATUS_SUCCESS) return;
    std::fprintf(stderr, "kernel_census: %s: %s\n", call, rocprofiler_get_status_string(status));
}

struct Kernel {
    std::string name;  // mangled, if it is CUDA C++
    uint64_t dispatch_count = 0;
};

struct Census {
    rocprofiler_buffer_id_t buffer{};

    // Code objects are reported on the program's threads, and records on one of the library's.
    std::mutex mutex;
    std::unordered_map<rocprofiler_kernel_id_t, Kernel> loaded;
    uint64_t dispatch_count = 0;
    uint64_t unnamed_count = 0;
};

void on_object(Census& census, const CodeObject& object, bool is_load) {
    // An object's unload comes before those of its symbols, so the records that this flush delivers
    // still find their names. It waits for on_records, so the mutex must not be held.
    if (!is_load) CHECK(rocprofiler_flush_buffer(census.buffer));
    std::fprintf(stderr, "%s code object %" PRIu64 "\n", is_load ? "load" : "unload",
                 object.code_object_id);
}

void on_symbol(Census& census, const Symbol& symbol, bool is_load) {
    const std::lock_guard lock(census.mutex);
    if (is_load) {
        census.loaded[symbol.kernel_id].name = symbol.kernel_name;
        std::fprintf(stderr, "  kernel %" PRIu64 " is %s\n", symbol.kernel_id, symbol.kernel_name);
        return;
    }
    const Kernel& kernel = census.loaded[symbol.kernel_id];
    if (kernel.dispatch_count > 0) {
        std::fprintf(stderr, "  %s: %" PRIu64 " dispatches\n", kernel.name.c_str(),
                     kernel.dispatch_count);
    }
    census.loaded.erase(symbol.kernel_id);
}

// Whatever is still loaded at exit gets its unload too, before finalize.
void on_code_object(rocprofiler_callback_tracing_record_t record,
                    rocprofiler_user_data_t* /*user_data*/, void* data) {
    auto& census = *static_cast<Census*>(data);
    const bool is_load = record.phase == ROCPROFILER_CALLBACK_PHASE_LOAD;
    if (record.operation == ROCPROFILER_CODE_OBJECT_LOAD) {
        on_object(census, *static_cast<const CodeObject*>(record.payload), is_load);
    } else if (record.operation == ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER) {
        on_symbol(census, *static_cast<const Symbol*>(record.payload), is_load);
    }
}

void on_records(rocprofiler_context_id_t /*context*/, rocprofiler_buffer_id_t /*buffer*/,
                rocprofiler_record_header_t** headers, size_t count, void* data,
                uint64_t /*drop_count*/) {
    auto& census = *static_cast<Census*>(data);
    const std::lock_guard lock(census.mutex);
    for (size_t index = 0; index < count; ++index) {
        // Only one kind goes into this buffer, so the header needs no look.
        const auto& dispatch = *static_cast<const Dispatch*>(headers[index]->payload);
        const auto found = census.loaded.find(dispatch.dispatch_info.kernel_id);
        ++(found != census.loaded.end() ? found->second.dispatch_count : census.unnamed_count);
        ++census.dispatch_count;
    }
}

int initialize(rocprofiler_client_finalize_t /*finalize_early*/, void* tool_data) {
    auto& census = *static_cast<Census*>(tool_data);
    constexpr size_t size_bytes = 1 << 20;
    rocprofiler_context_id_t context{};
    CHECK(rocprofiler_create_context(&context));
    CHECK(rocprofiler_create_buffer(context, size_bytes, size_bytes / 2,
                                    ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_records, &census,
                                    &census.buffer));
    CHECK(rocprofiler_configure_buffer_tracing_service(
        context, ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, nullptr, 0, census.buffer));
    CHECK(rocprofiler_configure_callback_tracing_service(
        context, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, nullptr, 0, on_code_object, &census));

    // Start now: a context that starts later is not told what was loaded before.
    CHECK(rocprofiler_start_context(context));
    return 0;
}

void finalize(void* tool_data) {
    auto* census = static_cast<Census*>(tool_data);
    CHECK(rocprofiler_flush_buffer(census->buffer));
    std::fprintf(stderr, "dispatches: %" PRIu64 ", without a name: %" PRIu64 "\n",
                 census->dispatch_count, census->unnamed_count);
    delete census;
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*version_text*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* client) {
    client->name = "kernel_census";
    // On the heap, because exit() may destroy static objects before it finalizes the tool.
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize,
                                                      new Census};
    return &result;
}
