// Sets of counters to collect together.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

// Creates a set for one agent, which must fit one pass. If `*config_id` already names a set, the
// new one includes it.
ROCPROFILER_API rocprofiler_status_t rocprofiler_create_counter_config(
    rocprofiler_agent_id_t agent_id, rocprofiler_counter_id_t* counters_list, size_t counters_count,
    rocprofiler_counter_config_id_t* config_id);

// Dispatches that are being counted with it still give their results.
ROCPROFILER_API rocprofiler_status_t
rocprofiler_destroy_counter_config(rocprofiler_counter_config_id_t config_id);

ROCPROFILER_EXTERN_C_FINI
