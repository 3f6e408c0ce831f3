// How a queue holds its scratch memory, which backs the private memory of kernels.
#pragma once

typedef enum rocprofiler_scratch_alloc_flag_t {
    ROCPROFILER_SCRATCH_ALLOC_FLAG_NONE = 0,
    ROCPROFILER_SCRATCH_ALLOC_FLAG_USE_ONCE = 1,  // freed after one dispatch
    ROCPROFILER_SCRATCH_ALLOC_FLAG_ALT = 2,       // the queue's second scratch area
} rocprofiler_scratch_alloc_flag_t;
