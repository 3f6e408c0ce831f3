// What the two modes of thread trace share.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_thread_trace_parameter_type_t {
    ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU = 0,
    ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK = 1,
    ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE = 2,  // bytes
    ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT = 3,  // a mask
    ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL = 4,
    ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER = 5,
    ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL = 6,  // dispatch mode only
    ROCPROFILER_THREAD_TRACE_PARAMETER_LAST = 7,
} rocprofiler_thread_trace_parameter_type_t;

typedef struct rocprofiler_thread_trace_parameter_t {
    rocprofiler_thread_trace_parameter_type_t type;
    __extension__ union {
        uint64_t value;
        struct {  // for PERFCOUNTER
            rocprofiler_counter_id_t counter_id;
            uint64_t simd_mask : 4;
        };
    };
} rocprofiler_thread_trace_parameter_t;

// Receives the raw trace of one shader engine, which is valid until it returns.
typedef void (*rocprofiler_thread_trace_shader_data_callback_t)(rocprofiler_agent_id_t agent,
                                                                int64_t shader_engine_id,
                                                                void* data, size_t data_size,
                                                                rocprofiler_user_data_t userdata);

ROCPROFILER_EXTERN_C_FINI
