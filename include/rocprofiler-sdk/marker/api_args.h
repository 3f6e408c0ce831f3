// The arguments and results of marker calls. Strings are valid during the callback.
#pragma once

#include <rocprofiler-sdk-roctx/types.h>

#include <stdint.h>

// C has no empty struct.
typedef struct rocprofiler_marker_api_no_args {
    char empty;
} rocprofiler_marker_api_no_args;

// Read the member that has the function's return type.
typedef union rocprofiler_marker_api_retval_t {
    int32_t int32_t_retval;
    int64_t int64_t_retval;
    roctx_range_id_t roctx_range_id_t_retval;
} rocprofiler_marker_api_retval_t;

// Read the member that is named after the operation.
typedef union rocprofiler_marker_api_args_t {
    struct {
        const char* message;
    } roctxMarkA;
    struct {
        const char* message;
    } roctxRangePushA;
    struct {
        rocprofiler_marker_api_no_args no_args;
    } roctxRangePop;
    struct {
        const char* message;
    } roctxRangeStartA;
    struct {
        roctx_range_id_t id;
    } roctxRangeStop;
    struct {
        roctx_thread_id_t* tid;
    } roctxGetThreadId;
    struct {
        roctx_thread_id_t tid;
    } roctxProfilerPause;
    struct {
        roctx_thread_id_t tid;
    } roctxProfilerResume;
    struct {
        const char* name;
    } roctxNameOsThread;
    struct {
        const char* name;
        const struct hsa_agent_s* agent;
    } roctxNameHsaAgent;
    struct {
        const char* name;
        int device_id;
    } roctxNameHipDevice;
    struct {
        const char* name;
        const struct ihipStream_t* stream;
    } roctxNameHipStream;

    // Whole ranges, for MARKER_CORE_RANGE_API: from push to pop, and from start to stop.
    struct {
        const char* message;
    } roctxThreadRangeA;
    struct {
        const char* message;
    } roctxProcessRangeA;
} rocprofiler_marker_api_args_t;
