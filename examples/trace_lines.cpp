// Thread trace: prints what each source line did in the first launch of each kernel. It needs
// Oclgrind as the OpenCL device; see docs/thread-trace.md.
//
//   dispatch 1: 1024 work-items, 9216 instructions
//     input.cl:3: 8192 instructions, 8192 bytes loaded, 4096 stored
//
// The first line comes from the standard decoder, and the others from warpwave's own reader.

#include <rocprofiler-sdk/experimental/thread_trace.h>
#include <warpwave/thread_trace.h>

#include <cinttypes>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string_view>

#include "common.hpp"

namespace {

rocprofiler_thread_trace_decoder_id_t decoder{};

struct Tool {
    std::mutex mutex;
    std::set<rocprofiler_kernel_id_t> traced_kernels;
};

// The decoder gives addresses only in the code objects that it knows.
void on_code_object(rocprofiler_callback_tracing_record_t record,
                    rocprofiler_user_data_t* /*user_data*/, void* /*data*/) {
    if (record.operation != ROCPROFILER_CODE_OBJECT_LOAD) return;
    using Load = rocprofiler_callback_tracing_code_object_load_data_t;
    const auto& object = *static_cast<const Load*>(record.payload);
    if (object.storage_type != ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY) return;
    if (record.phase == ROCPROFILER_CALLBACK_PHASE_UNLOAD) {
        CHECK(rocprofiler_thread_trace_decoder_codeobj_unload(decoder, object.code_object_id));
        return;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* image = reinterpret_cast<const void*>(object.memory_base);
    CHECK(rocprofiler_thread_trace_decoder_codeobj_load(decoder, object.code_object_id,
                                                        object.load_delta, object.load_size, image,
                                                        object.memory_size));
}

rocprofiler_thread_trace_control_flags_t on_dispatch(
    rocprofiler_agent_id_t /*agent*/, rocprofiler_queue_id_t /*queue*/,
    rocprofiler_async_correlation_id_t /*correlation*/, rocprofiler_kernel_id_t kernel,
    rocprofiler_dispatch_id_t dispatch, void* data, rocprofiler_user_data_t* user_data) {
    auto& tool = *static_cast<Tool*>(data);
    user_data->value = dispatch;
    const std::lock_guard lock(tool.mutex);
    return tool.traced_kernels.insert(kernel).second
               ? ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP
               : ROCPROFILER_THREAD_TRACE_CONTROL_NONE;
}

struct Totals {
    uint64_t work_items = 0;
    uint64_t instructions = 0;
};

void add_records(rocprofiler_thread_trace_decoder_record_type_t type, void* records, uint64_t count,
                 void* data) {
    auto& totals = *static_cast<Totals*>(data);
    if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE) {
        using Wave = rocprofiler_thread_trace_decoder_wave_t;
        for (const Wave& wave : std::span(static_cast<Wave*>(records), count)) {
            if (wave.contexts == 0) ++totals.work_items;  // a very long one comes in pieces
            totals.instructions += wave.instructions_size;
        }
    } else if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO) {
        using Info = rocprofiler_thread_trace_decoder_info_t;
        for (const Info info : std::span(static_cast<Info*>(records), count)) {
            std::fprintf(stderr, "warning: %s\n",
                         rocprofiler_thread_trace_decoder_info_string(decoder, info));
        }
    }
}

struct Line {
    uint64_t instructions = 0;
    uint64_t loaded_bytes = 0;
    uint64_t stored_bytes = 0;
};
using Lines = std::map<std::pair<std::string_view, uint32_t>, Line>;

int add_event(const warpwave_thread_trace_event_t* event, void* data) {
    if (event->instruction.line == 0) return 0;
    Line& line = (*static_cast<Lines*>(data))[{event->instruction.file, event->instruction.line}];
    if (event->kind == WARPWAVE_THREAD_TRACE_INSTRUCTION) ++line.instructions;
    if (event->kind != WARPWAVE_THREAD_TRACE_STORE) line.loaded_bytes += event->access.size;
    if (event->kind != WARPWAVE_THREAD_TRACE_LOAD) line.stored_bytes += event->access.size;
    return 0;
}

void on_trace(rocprofiler_agent_id_t /*agent*/, int64_t /*shader_engine*/, void* data, size_t size,
              rocprofiler_user_data_t user_data) {
    Totals totals;
    CHECK(rocprofiler_trace_decode(decoder, add_records, data, size, &totals));
    std::fprintf(stderr, "dispatch %" PRIu64 ": %" PRIu64 " work-items, %" PRIu64 " instructions\n",
                 user_data.value, totals.work_items, totals.instructions);
    Lines lines;
    CHECK(warpwave_thread_trace_read(data, size, add_event, &lines));
    for (const auto& [place, line] : lines) {
        std::fprintf(stderr,
                     "  %s:%u: %" PRIu64 " instructions, %" PRIu64 " bytes loaded, %" PRIu64
                     " stored\n",
                     place.first.data(), place.second, line.instructions, line.loaded_bytes,
                     line.stored_bytes);
    }
}

int initialize(rocprofiler_client_finalize_t /*finalize_early*/, void* tool_data) {
    CHECK(rocprofiler_thread_trace_decoder_create(&decoder, "."));
    rocprofiler_context_id_t context{};
    CHECK(rocprofiler_create_context(&context));
    CHECK(rocprofiler_configure_callback_tracing_service(
        context, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, nullptr, 0, on_code_object, nullptr));
    // For an agent that refuses, the library says what it has instead.
    for (const rocprofiler_agent_id_t agent : list_gpus()) {
        rocprofiler_configure_dispatch_thread_trace_service(context, agent, nullptr, 0, on_dispatch,
                                                            on_trace, tool_data);
    }
    CHECK(rocprofiler_start_context(context));
    return 0;
}

// The library has delivered the traces of the kernels that were in flight.
void finalize(void* tool_data) {
    rocprofiler_thread_trace_decoder_destroy(decoder);
    delete static_cast<Tool*>(tool_data);
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*version_text*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* client) {
    client->name = "trace_lines";
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize,
                                                      new Tool};
    return &result;
}
