// A tool that prints each marker and OpenMP callback and record as a line of JSON. With
// $TEST_PATCH it also replaces roctxMarkA in the dispatch table.
#include <rocprofiler-sdk/rocprofiler.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

rocprofiler_buffer_id_t buffer;
roctxMarkA_fn_t next_mark = nullptr;

int add_argument(rocprofiler_callback_tracing_kind_t, rocprofiler_tracing_operation_t, uint32_t,
                 const void*, int32_t, const char*, const char* name, const char* value, int32_t,
                 void* text) {
    static_cast<std::string*>(text)->append(", \"").append(name).append("\": \"").append(value) +=
        '"';
    return 0;
}

void on_callback(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t*, void*) {
    const char* kind = nullptr;
    const char* name = nullptr;
    rocprofiler_query_callback_tracing_kind_name(record.kind, &kind, nullptr);
    rocprofiler_query_callback_tracing_kind_operation_name(record.kind, record.operation, &name,
                                                           nullptr);
    std::string more;
    rocprofiler_iterate_callback_tracing_kind_operation_args(record, add_argument, 1, &more);
    if (record.kind == ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API) {
        const auto* data =
            static_cast<rocprofiler_callback_tracing_marker_api_data_t*>(record.payload);
        more += ", \"result\": " + std::to_string(data->retval.int32_t_retval);
    }
    constexpr const char* phases[] = {"NONE", "ENTER", "EXIT"};
    std::printf(
        R"({"what": "%s", "domain": "%s", "op": "%s", "id": %lu, "ancestor": %lu, "thread": %lu%s})"
        "\n",
        phases[record.phase], kind, name, record.correlation_id.internal,
        record.correlation_id.ancestor, record.thread_id, more.c_str());
}

void on_records(rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                rocprofiler_record_header_t** headers, size_t count, void*, uint64_t) {
    for (size_t index = 0; index < count; ++index) {
        // OpenMP's records begin with the same fields.
        const auto& record =
            *static_cast<rocprofiler_buffer_tracing_marker_api_record_t*>(headers[index]->payload);
        std::printf(R"({"what": "record", "id": %lu, "size": %lu, "duration": %lu})"
                    "\n",
                    record.correlation_id.internal, record.size,
                    record.end_timestamp - record.start_timestamp);
    }
}

void on_table(rocprofiler_intercept_table_t type, uint64_t, uint64_t, void** tables, uint64_t count,
              void*) {
    std::printf(R"({"what": "table", "type": %d, "count": %lu, "size": %lu})"
                "\n",
                type, count, *static_cast<uint64_t*>(tables[0]));
    if (type != ROCPROFILER_MARKER_CORE_TABLE) return;
    auto* const table = static_cast<roctxCoreApiTable_t*>(tables[0]);
    next_mark = table->roctxMarkA_fn;
    table->roctxMarkA_fn = [](const char*) { next_mark("patched"); };
}

int initialize(rocprofiler_client_finalize_t, void*) {
    rocprofiler_context_id_t context{};
    rocprofiler_create_context(&context);
    for (const auto kind :
         {ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API,
          ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API,
          ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API,
          ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API,
          ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION, ROCPROFILER_CALLBACK_TRACING_OMPT}) {
        rocprofiler_configure_callback_tracing_service(context, kind, nullptr, 0, on_callback,
                                                       nullptr);
    }
    rocprofiler_create_buffer(context, 1 << 16, 1 << 15, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                              on_records, nullptr, &buffer);
    for (const auto kind :
         {ROCPROFILER_BUFFER_TRACING_MARKER_CORE_RANGE_API, ROCPROFILER_BUFFER_TRACING_OMPT}) {
        rocprofiler_configure_buffer_tracing_service(context, kind, nullptr, 0, buffer);
    }
    return rocprofiler_start_context(context);
}

void finalize(void*) {
    rocprofiler_flush_buffer(buffer);
    int openmp = -1;
    rocprofiler_ompt_is_initialized(&openmp);
    const int late = rocprofiler_at_intercept_table_registration(on_table, ~0, nullptr);
    std::printf(R"({"what": "finalize", "openmp": %d, "tables_are_locked": %d})"
                "\n",
                openmp, late == ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED);
}

}  // namespace

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t, const char*, uint32_t priority,
                                                           rocprofiler_client_id_t*) {
    std::printf(R"({"what": "configure", "priority": %u})"
                "\n",
                priority);
    if (std::getenv("TEST_PATCH") != nullptr) {
        rocprofiler_at_intercept_table_registration(on_table, ~0, nullptr);
    }
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize, nullptr};
    return &result;
}
