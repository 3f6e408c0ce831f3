// PC sampling and thread trace: declared, and not built in this version.
#include <rocprofiler-sdk/experimental/thread-trace/agent.h>
#include <rocprofiler-sdk/experimental/thread-trace/dispatch.h>
#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder.h>
#include <rocprofiler-sdk/pc_sampling.h>

namespace {
constexpr auto not_implemented = ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED;
}

extern "C" {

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
