// What warpwave adds to the tool interface: the tracing of OpenCL and CUDA calls.
//
// Pass these kinds to the ordinary functions. Kernels, copies, allocations and code objects need
// nothing from here: they use the standard kinds on every runtime. This header also works on top of
// AMD's rocprofiler-sdk 1.0 headers. The operation ids are in <warpwave/warpwave.h>.
#pragma once

#include <rocprofiler-sdk/fwd.h>

#include <stdint.h>

// The constants have the types of the enums that they extend, and start at 64 to leave those room
// to grow. An array of _LAST elements is too short for them. Where they are case labels, switch on
// `(int)kind`, or -Wswitch notes that they are not enumerators.
#ifdef __cplusplus
#define WARPWAVE_ENUM_VALUE(type, value) (static_cast<type>(value))
#else
#define WARPWAVE_ENUM_VALUE(type, value) ((type)(value))
#endif

// The payload is a warpwave_callback_tracing_api_data_t.
#define WARPWAVE_CALLBACK_TRACING_OPENCL_API \
    WARPWAVE_ENUM_VALUE(rocprofiler_callback_tracing_kind_t, 64)
#define WARPWAVE_CALLBACK_TRACING_CUDA_RUNTIME_API \
    WARPWAVE_ENUM_VALUE(rocprofiler_callback_tracing_kind_t, 65)
#define WARPWAVE_CALLBACK_TRACING_CUDA_DRIVER_API \
    WARPWAVE_ENUM_VALUE(rocprofiler_callback_tracing_kind_t, 66)

// See <rocprofiler-sdk/experimental/kernel_replay.h>. It is not among the kinds that are iterated.
#define WARPWAVE_CALLBACK_TRACING_KERNEL_REPLAY \
    WARPWAVE_ENUM_VALUE(rocprofiler_callback_tracing_kind_t, 67)

// The record is a warpwave_buffer_tracing_api_record_t.
#define WARPWAVE_BUFFER_TRACING_OPENCL_API \
    WARPWAVE_ENUM_VALUE(rocprofiler_buffer_tracing_kind_t, 64)
#define WARPWAVE_BUFFER_TRACING_CUDA_RUNTIME_API \
    WARPWAVE_ENUM_VALUE(rocprofiler_buffer_tracing_kind_t, 65)
#define WARPWAVE_BUFFER_TRACING_CUDA_DRIVER_API \
    WARPWAVE_ENUM_VALUE(rocprofiler_buffer_tracing_kind_t, 66)

// To use these, also include <rocprofiler-sdk/external_correlation.h>, which declares their type.
#define WARPWAVE_EXTERNAL_CORRELATION_REQUEST_OPENCL_API \
    WARPWAVE_ENUM_VALUE(rocprofiler_external_correlation_id_request_kind_t, 64)
#define WARPWAVE_EXTERNAL_CORRELATION_REQUEST_CUDA_RUNTIME_API \
    WARPWAVE_ENUM_VALUE(rocprofiler_external_correlation_id_request_kind_t, 65)
#define WARPWAVE_EXTERNAL_CORRELATION_REQUEST_CUDA_DRIVER_API \
    WARPWAVE_ENUM_VALUE(rocprofiler_external_correlation_id_request_kind_t, 66)

// Operations of the RUNTIME_INITIALIZATION kinds.
#define WARPWAVE_RUNTIME_INITIALIZATION_OPENCL \
    WARPWAVE_ENUM_VALUE(rocprofiler_runtime_initialization_operation_t, 64)
#define WARPWAVE_RUNTIME_INITIALIZATION_CUDA \
    WARPWAVE_ENUM_VALUE(rocprofiler_runtime_initialization_operation_t, 65)

// One OpenCL or CUDA call, laid out like rocprofiler_buffer_tracing_hip_api_record_t.
typedef struct warpwave_buffer_tracing_api_record_t {
    uint64_t size;
    rocprofiler_buffer_tracing_kind_t kind;
    rocprofiler_tracing_operation_t operation;
    rocprofiler_correlation_id_t correlation_id;
    rocprofiler_timestamp_t start_timestamp;
    rocprofiler_timestamp_t end_timestamp;
    rocprofiler_thread_id_t thread_id;
} warpwave_buffer_tracing_api_record_t;

// One OpenCL or CUDA call, at ENTER and at EXIT on the calling thread.
typedef struct warpwave_callback_tracing_api_data_t {
    uint64_t size;

    // The call's parameters in order, laid out as a C struct of them would be: for CUDA, that is
    // CUPTI's <function>_params. Those of an OpenCL extension function take a word each. Copy them
    // into such a struct, or visit them by name with
    // rocprofiler_iterate_callback_tracing_kind_operation_args(). Changing them does not change the
    // call.
    union {
        uint8_t bytes[192];
        uint64_t words[24];
    } args;

    // Valid at EXIT. Read the member that suits the function's return type.
    union {
        int32_t status;  // cl_int, cudaError_t or CUresult
        uint64_t value;
        void* pointer;  // a handle or an address
    } retval;
} warpwave_callback_tracing_api_data_t;
