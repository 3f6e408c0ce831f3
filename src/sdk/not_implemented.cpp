// PC sampling and thread trace: declared, and not built in this version.
#include <rocprofiler-sdk/experimental/thread-trace/agent.h>
#include <rocprofiler-sdk/experimental/thread-trace/dispatch.h>
#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder.h>
#include <rocprofiler-sdk/pc_sampling.h>

namespace {
constexpr auto not_implemented = ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED;
}

extern "C" {

rocprofiler_status_t rocprofiler_configure_pc_sampling_service(
    rocprofiler_context_id_t, rocprofiler_agent_id_t, rocprofiler_pc_sampling_method_t,
    rocprofiler_pc_sampling_unit_t, uint64_t, rocprofiler_buffer_id_t, int) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_query_pc_sampling_agent_configurations(
    rocprofiler_agent_id_t, rocprofiler_available_pc_sampling_configurations_cb_t, void*) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_configure_device_thread_trace_service(
    rocprofiler_context_id_t, rocprofiler_agent_id_t, rocprofiler_thread_trace_parameter_t*, size_t,
    rocprofiler_thread_trace_shader_data_callback_t, rocprofiler_user_data_t) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_configure_dispatch_thread_trace_service(
    rocprofiler_context_id_t, rocprofiler_agent_id_t, rocprofiler_thread_trace_parameter_t*, size_t,
    rocprofiler_thread_trace_dispatch_callback_t, rocprofiler_thread_trace_shader_data_callback_t,
    void*) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_thread_trace_decoder_create(rocprofiler_thread_trace_decoder_id_t*,
                                                             const char*) {
    return not_implemented;
}

void rocprofiler_thread_trace_decoder_destroy(rocprofiler_thread_trace_decoder_id_t) {}

rocprofiler_status_t rocprofiler_thread_trace_decoder_codeobj_load(
    rocprofiler_thread_trace_decoder_id_t, uint64_t, uint64_t, uint64_t, const void*, uint64_t) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_thread_trace_decoder_codeobj_unload(
    rocprofiler_thread_trace_decoder_id_t, uint64_t) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_trace_decode(rocprofiler_thread_trace_decoder_id_t,
                                              rocprofiler_thread_trace_decoder_callback_t, void*,
                                              uint64_t, void*) {
    return not_implemented;
}

const char* rocprofiler_thread_trace_decoder_info_string(rocprofiler_thread_trace_decoder_id_t,
                                                         rocprofiler_thread_trace_decoder_info_t) {
    return nullptr;
}

}  // extern "C"
