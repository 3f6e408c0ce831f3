// Decodes a raw thread trace. These functions work at any time, also in a process with no tool.
// <warpwave/thread_trace.h> reads what these records have no place for.
#pragma once

#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder_types.h>
#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

typedef struct rocprofiler_thread_trace_decoder_id_t {
    uint64_t handle;
} rocprofiler_thread_trace_decoder_id_t;

// `path` must be empty or name a folder, or the status is NOT_AVAILABLE. The decoder is built in,
// so the folder need not hold AMD's.
ROCPROFILER_API rocprofiler_status_t rocprofiler_thread_trace_decoder_create(
    rocprofiler_thread_trace_decoder_id_t* handle, const char* path);

ROCPROFILER_API void rocprofiler_thread_trace_decoder_destroy(
    rocprofiler_thread_trace_decoder_id_t handle);

// Receives `trace_size` records of one type, which are valid until it returns.
typedef void (*rocprofiler_thread_trace_decoder_callback_t)(
    rocprofiler_thread_trace_decoder_record_type_t record_type_id, void* trace_events,
    uint64_t trace_size, void* userdata);

// Gives the decoder the image of a code object that the trace refers to. `load_id` is its
// code_object_id.
ROCPROFILER_API rocprofiler_status_t rocprofiler_thread_trace_decoder_codeobj_load(
    rocprofiler_thread_trace_decoder_id_t handle, uint64_t load_id, uint64_t load_addr,
    uint64_t load_size, const void* data, uint64_t size);

ROCPROFILER_API rocprofiler_status_t rocprofiler_thread_trace_decoder_codeobj_unload(
    rocprofiler_thread_trace_decoder_id_t handle, uint64_t load_id);

// Decodes the data of one shader engine, calling `callback` on this thread.
ROCPROFILER_API rocprofiler_status_t
rocprofiler_trace_decode(rocprofiler_thread_trace_decoder_id_t handle,
                         rocprofiler_thread_trace_decoder_callback_t callback, void* data,
                         uint64_t size, void* userdata);

// The text of a warning, or null for an unknown handle.
ROCPROFILER_API const char* rocprofiler_thread_trace_decoder_info_string(
    rocprofiler_thread_trace_decoder_id_t handle, rocprofiler_thread_trace_decoder_info_t info);

ROCPROFILER_EXTERN_C_FINI
