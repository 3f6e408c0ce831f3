// Streaming performance monitors: counters that the device samples at an interval. See also
// experimental/spm.h, which has the records.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

// Never delivered.
typedef struct rocprofiler_spm_record_t {
    rocprofiler_counter_record_t* counters;
    uint64_t counters_count;
} rocprofiler_spm_record_t;

// As rocprofiler_configure_spm_device_counting_service(), with any config, for that config's agent.
// The interval is in nanoseconds.
ROCPROFILER_API rocprofiler_status_t rocprofiler_configure_spm_service(
    rocprofiler_context_id_t context_id, rocprofiler_buffer_id_t buffer_id,
    rocprofiler_counter_config_id_t counter_config, uint64_t interval);

ROCPROFILER_EXTERN_C_FINI
