// A tool that buffers every OpenCL call and counts the records. BUFFER_BYTES gives its buffer's
// size, and WATERMARK_BYTES the watermark.
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <warpwave/tracing.h>

#include "programs/scenario.hpp"

namespace {

rocprofiler_context_id_t context{};
rocprofiler_buffer_id_t buffer{};
std::uint64_t record_count = 0;

std::size_t setting(const char* name) {
    const char* const text = std::getenv(name);
    REQUIRE(text != nullptr);
    return std::stoul(text);
}

void count(rocprofiler_context_id_t /*context*/, rocprofiler_buffer_id_t /*buffer*/,
           rocprofiler_record_header_t** headers, size_t header_count, void* /*data*/,
           uint64_t /*drop_count*/) {
    for (std::size_t index = 0; index < header_count; ++index) {
        const auto* call =
            static_cast<warpwave_buffer_tracing_api_record_t*>(headers[index]->payload);
        if (call->end_timestamp >= call->start_timestamp) ++record_count;
    }
}

int initialize(rocprofiler_client_finalize_t /*finalize*/, void* /*data*/) {
    CHECK(rocprofiler_create_context(&context));
    CHECK(rocprofiler_create_buffer(context, setting("BUFFER_BYTES"), setting("WATERMARK_BYTES"),
                                    ROCPROFILER_BUFFER_POLICY_LOSSLESS, count, nullptr, &buffer));
    CHECK(rocprofiler_configure_buffer_tracing_service(context, WARPWAVE_BUFFER_TRACING_OPENCL_API,
                                                       nullptr, 0, buffer));
    CHECK(rocprofiler_start_context(context));
    return 0;
}

void finalize(void* /*data*/) {
    CHECK(rocprofiler_flush_buffer(buffer));
    std::printf("tool_records %lu\n", record_count);
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*runtime_version*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* /*client_id*/) {
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize, nullptr};
    return &result;
}
