// Buffered dispatch counting: prints the counters of each kernel, in batches.
//
//   dispatch 1: SQ_WAVES=8
//
// While the context is active, the kernels of an agent run one at a time.

#include "counting.hpp"

namespace {

using DispatchHeader = rocprofiler_dispatch_counting_service_record_t;

struct Tool {
    Configs configs;
    rocprofiler_buffer_id_t buffer{};

    // Of the dispatch being read. Its values may be split between two deliveries.
    Sums sums;
    uint64_t values_to_come = 0;
};

// Runs on the thread that launches the kernel. Leaving the config at 0 would skip it.
void on_dispatch(rocprofiler_dispatch_counting_service_data_t dispatch,
                 rocprofiler_counter_config_id_t* config, rocprofiler_user_data_t* /*user_data*/,
                 void* data) {
    *config = static_cast<Tool*>(data)->configs.of(dispatch.dispatch_info.agent_id);
}

// Each dispatch has a header and then its values, with no other dispatch's among them.
void on_records(rocprofiler_context_id_t /*context*/, rocprofiler_buffer_id_t /*buffer*/,
                rocprofiler_record_header_t** headers, size_t count, void* data,
                uint64_t /*drop_count*/) {
    auto& tool = *static_cast<Tool*>(data);
    for (size_t index = 0; index < count; ++index) {
        const rocprofiler_record_header_t& header = *headers[index];
        if (header.category != ROCPROFILER_BUFFER_CATEGORY_COUNTERS) continue;
        if (header.kind == ROCPROFILER_COUNTER_RECORD_PROFILE_COUNTING_DISPATCH_HEADER) {
            tool.sums = {};
            tool.values_to_come = static_cast<const DispatchHeader*>(header.payload)->num_records;
        } else if (header.kind == ROCPROFILER_COUNTER_RECORD_VALUE) {
            const auto& value = *static_cast<const rocprofiler_counter_record_t*>(header.payload);
            tool.sums.add(value);
            if (--tool.values_to_come == 0) tool.sums.print("dispatch", value.dispatch_id);
        }
    }
}

int initialize(rocprofiler_client_finalize_t /*finalize_early*/, void* tool_data) {
    auto& tool = *static_cast<Tool*>(tool_data);
    constexpr size_t size_bytes = 1 << 16;
    rocprofiler_context_id_t context{};
    CHECK(rocprofiler_create_context(&context));
    CHECK(rocprofiler_create_buffer(context, size_bytes, size_bytes / 2,
                                    ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_records, &tool,
                                    &tool.buffer));
    CHECK(rocprofiler_configure_buffer_dispatch_counting_service(context, tool.buffer, on_dispatch,
                                                                 &tool));
    CHECK(rocprofiler_start_context(context));
    return 0;
}

// The context has been stopped by now, which waited for the kernels that it was counting.
void finalize(void* tool_data) {
    auto* tool = static_cast<Tool*>(tool_data);
    CHECK(rocprofiler_flush_buffer(tool->buffer));
    delete tool;
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*version_text*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* client) {
    client->name = "count_to_buffer";
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize,
                                                      new Tool};
    return &result;
}
