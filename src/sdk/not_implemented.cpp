// Counters, PC sampling, thread trace and SPM: declared, and not built in this version.
#include <rocprofiler-sdk/counter_config.h>
#include <rocprofiler-sdk/device_counting_service.h>
#include <rocprofiler-sdk/dispatch_counting_service.h>
#include <rocprofiler-sdk/experimental/thread-trace/agent.h>
#include <rocprofiler-sdk/experimental/thread-trace/dispatch.h>
#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder.h>
#include <rocprofiler-sdk/pc_sampling.h>
#include <rocprofiler-sdk/spm.h>

namespace {
constexpr auto not_implemented = ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED;
}

extern "C" {

rocprofiler_status_t rocprofiler_create_counter_config(rocprofiler_agent_id_t,
                                                       rocprofiler_counter_id_t*, size_t,
                                                       rocprofiler_counter_config_id_t*) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_destroy_counter_config(rocprofiler_counter_config_id_t) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_configure_device_counting_service(
    rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_agent_id_t,
    rocprofiler_device_counting_service_cb_t, void*) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_sample_device_counting_service(rocprofiler_context_id_t,
                                                                rocprofiler_user_data_t,
                                                                rocprofiler_counter_flag_t,
                                                                rocprofiler_counter_record_t*,
                                                                size_t*) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_configure_buffer_dispatch_counting_service(
    rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_dispatch_counting_service_cb_t,
    void*) {
    return not_implemented;
}

rocprofiler_status_t rocprofiler_configure_callback_dispatch_counting_service(
    rocprofiler_context_id_t, rocprofiler_dispatch_counting_service_cb_t, void*,
    rocprofiler_dispatch_counting_record_cb_t, void*) {
    return not_implemented;
}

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

rocprofiler_status_t rocprofiler_configure_spm_service(rocprofiler_context_id_t,
                                                       rocprofiler_buffer_id_t,
                                                       rocprofiler_counter_config_id_t, uint64_t) {
    return not_implemented;
}

}  // extern "C"
