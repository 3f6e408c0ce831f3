// Kernel replay: several passes of one dispatch, with device memory restored in between. It is
// newer than version 1.0 of the interface: the names are AMD's, and the kind's number is
// warpwave's.
#pragma once

#include <rocprofiler-sdk/callback_tracing.h>
#include <warpwave/tracing.h>

// Configure it as any callback kind, on one context only. Its callbacks run on the submitting
// thread.
#define ROCPROFILER_CALLBACK_TRACING_KERNEL_REPLAY WARPWAVE_CALLBACK_TRACING_KERNEL_REPLAY

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_kernel_replay_operation_t {
    ROCPROFILER_KERNEL_REPLAY_NONE = 0,
    ROCPROFILER_KERNEL_REPLAY_CONFIG = 1,  // around each dispatch
    ROCPROFILER_KERNEL_REPLAY_PASS = 2,    // around each pass; at EXIT its results are delivered
    ROCPROFILER_KERNEL_REPLAY_LAST = 3,
} rocprofiler_kernel_replay_operation_t;

// How many passes at most. 1 is an ordinary run; 0 leaves it to the function below.
typedef uint64_t (*rocprofiler_kernel_replay_pass_count_cb_t)(
    rocprofiler_kernel_dispatch_info_t dispatch_info, rocprofiler_user_data_t user_data);

// Asked after each pass but the last. 0 ends the replay.
typedef int (*rocprofiler_kernel_replay_continue_cb_t)(
    rocprofiler_kernel_dispatch_info_t dispatch_info, uint64_t current_pass, uint64_t total_passes,
    rocprofiler_user_data_t user_data);

typedef rocprofiler_status_t (*rocprofiler_kernel_replay_context_cb_t)(
    rocprofiler_context_id_t context_id);

typedef struct rocprofiler_callback_tracing_kernel_replay_data_t {
    uint64_t size;
    rocprofiler_kernel_dispatch_info_t dispatch_info;
    uint64_t current_pass;  // from 0; at CONFIG's EXIT, how many there were
    uint64_t total_passes;

    // The tool sets these at CONFIG's ENTER. At a pass's EXIT it may replace the second, for once.
    rocprofiler_kernel_replay_pass_count_cb_t replay_pass_count;
    rocprofiler_kernel_replay_continue_cb_t replay_continue;

    // At a pass's ENTER, these choose whether a context counts this pass and those after it. The
    // context must have been active when the replay began, and stays as it is for other kernels.
    rocprofiler_kernel_replay_context_cb_t replay_start_context;
    rocprofiler_kernel_replay_context_cb_t replay_stop_context;
} rocprofiler_callback_tracing_kernel_replay_data_t;

ROCPROFILER_EXTERN_C_FINI
