// Counters of a whole device, read when the tool asks. They run on from the start of the context,
// and no kernel is serialized.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

// Chooses the counters. Valid only during the callback that receives it.
typedef rocprofiler_status_t (*rocprofiler_device_counting_agent_cb_t)(
    rocprofiler_context_id_t context_id, rocprofiler_counter_config_id_t config_id);

// Runs at each start of the context. The agent is skipped unless it calls `set_config`.
typedef void (*rocprofiler_device_counting_service_cb_t)(
    rocprofiler_context_id_t context_id, rocprofiler_agent_id_t agent_id,
    rocprofiler_device_counting_agent_cb_t set_config, void* user_data);

// An older name.
typedef rocprofiler_device_counting_agent_cb_t rocprofiler_agent_set_profile_callback_t;

// Adds one agent to the context. The buffer is optional.
ROCPROFILER_API rocprofiler_status_t rocprofiler_configure_device_counting_service(
    rocprofiler_context_id_t context_id, rocprofiler_buffer_id_t buffer_id,
    rocprofiler_agent_id_t agent_id, rocprofiler_device_counting_service_cb_t cb, void* user_data);

// Reads the counters into the buffer and, if it is given, into `output_records`. `*rec_count` is
// that array's capacity on entry, and the number of values on return.
ROCPROFILER_API rocprofiler_status_t rocprofiler_sample_device_counting_service(
    rocprofiler_context_id_t context_id, rocprofiler_user_data_t user_data,
    rocprofiler_counter_flag_t flags, rocprofiler_counter_record_t* output_records,
    size_t* rec_count);

ROCPROFILER_EXTERN_C_FINI
