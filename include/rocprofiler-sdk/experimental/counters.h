// Counter definitions supplied by a tool. In this version the function returns NOT_IMPLEMENTED.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

// Replaces the definitions or, with ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION, adds to them.
ROCPROFILER_API rocprofiler_status_t rocprofiler_load_counter_definition(
    const char* yaml, size_t size, rocprofiler_counter_flag_t flags);

ROCPROFILER_EXTERN_C_FINI
