// Asynchronous device counting: ten times a second, asks for a sample and does not wait for it. The
// values arrive in a buffer.
//
//   sample 1: SQ_WAVES=4096
//   sample 2: SQ_WAVES=9216
//
// Kernels run as they would without the tool.

#include "sampling.hpp"

namespace {

struct Tool {
    Configs configs;
    rocprofiler_buffer_id_t buffer{};

    // Of the sample being read. Samples have no header, so one ends where the next begins.
    uint64_t number = 0;
    Sums sums;
};

void finish_sample(Tool& tool) {
    if (tool.number != 0) tool.sums.print("sample", tool.number);
    tool.sums = {};
}

void on_records(rocprofiler_context_id_t /*context*/, rocprofiler_buffer_id_t /*buffer*/,
                rocprofiler_record_header_t** headers, size_t count, void* data,
                uint64_t /*drop_count*/) {
    auto& tool = *static_cast<Tool*>(data);
    for (size_t index = 0; index < count; ++index) {
        // Only values go into this buffer, so the header needs no look.
        const auto& value = *static_cast<rocprofiler_counter_record_t*>(headers[index]->payload);
        if (value.user_data.value != tool.number) finish_sample(tool);
        tool.number = value.user_data.value;
        tool.sums.add(value);
    }
}

int initialize(rocprofiler_client_finalize_t /*finalize_early*/, void* tool_data) {
    auto& tool = *static_cast<Tool*>(tool_data);
    rocprofiler_context_id_t context{};
    CHECK(rocprofiler_create_context(&context));
    // With a watermark of one byte, values are delivered as they come.
    CHECK(rocprofiler_create_buffer(context, 1 << 16, 1, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                    on_records, &tool, &tool.buffer));
    if (!start_on_every_gpu(context, tool.buffer, tool.configs)) return -1;
    sample_periodically([context](uint64_t number) {
        return rocprofiler_sample_device_counting_service(
            context, {.value = number}, ROCPROFILER_COUNTER_FLAG_ASYNC, nullptr, nullptr);
    });
    return 0;
}

void finalize(void* tool_data) {
    auto* tool = static_cast<Tool*>(tool_data);
    CHECK(rocprofiler_flush_buffer(tool->buffer));
    finish_sample(*tool);
    delete tool;
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*version_text*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* client) {
    client->name = "sample_device_async";
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize,
                                                      new Tool};
    return &result;
}
