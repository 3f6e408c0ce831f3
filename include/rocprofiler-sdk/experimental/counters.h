// Counter definitions supplied by a tool. docs/counter-definitions.md describes the format.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

// Replaces the vendor's definitions or, with ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION, adds to
// them. An empty text changes nothing. Fails with AST_GENERATION_FAILED for a mistake in the text,
// which a warning describes, and with ERROR once any counter has been listed or created.
ROCPROFILER_API rocprofiler_status_t rocprofiler_load_counter_definition(
    const char* yaml, size_t size, rocprofiler_counter_flag_t flags);

ROCPROFILER_EXTERN_C_FINI
