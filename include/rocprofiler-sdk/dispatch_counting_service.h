// Counters for each kernel dispatch. While the context is active, the kernels of its agents run one
// at a time. Stopping it waits for the results of those that were submitted before.
#pragma once

#include <rocprofiler-sdk/counter_config.h>
#include <rocprofiler-sdk/counters.h>
#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

// The dispatch that is counted. The times are 0 until it has run.
typedef struct rocprofiler_dispatch_counting_service_data_t {
    uint64_t size;
    rocprofiler_async_correlation_id_t correlation_id;
    rocprofiler_timestamp_t start_timestamp;
    rocprofiler_timestamp_t end_timestamp;
    rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_dispatch_counting_service_data_t;

// In a buffer, precedes the `num_records` values of one dispatch.
typedef struct rocprofiler_dispatch_counting_service_record_t {
    uint64_t size;
    uint64_t num_records;
    rocprofiler_async_correlation_id_t correlation_id;
    rocprofiler_timestamp_t start_timestamp;
    rocprofiler_timestamp_t end_timestamp;
    rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_dispatch_counting_service_record_t;

// Runs on the submitting thread. Sets `*config` to count the dispatch, or leaves it 0 to skip it.
typedef void (*rocprofiler_dispatch_counting_service_cb_t)(
    rocprofiler_dispatch_counting_service_data_t dispatch_data,
    rocprofiler_counter_config_id_t* config, rocprofiler_user_data_t* user_data,
    void* callback_data_args);

// Receives all values of one dispatch, on an internal thread. There are none if it could not be
// counted after all; a message then says why.
typedef void (*rocprofiler_dispatch_counting_record_cb_t)(
    rocprofiler_dispatch_counting_service_data_t dispatch_data,
    rocprofiler_counter_record_t* record_data, size_t record_count,
    rocprofiler_user_data_t user_data, void* callback_data_args);

// Delivers the values to a buffer, in category COUNTERS.
ROCPROFILER_API rocprofiler_status_t rocprofiler_configure_buffer_dispatch_counting_service(
    rocprofiler_context_id_t context_id, rocprofiler_buffer_id_t buffer_id,
    rocprofiler_dispatch_counting_service_cb_t callback, void* callback_data_args);

// Delivers the values to `record_callback`.
ROCPROFILER_API rocprofiler_status_t rocprofiler_configure_callback_dispatch_counting_service(
    rocprofiler_context_id_t context_id,
    rocprofiler_dispatch_counting_service_cb_t dispatch_callback, void* dispatch_callback_args,
    rocprofiler_dispatch_counting_record_cb_t record_callback, void* record_callback_args);

// Limits the service to these agents; none means all. Contexts whose agents differ can be active
// together. It is newer than version 1.0 of the interface.
ROCPROFILER_API rocprofiler_status_t rocprofiler_dispatch_counting_service_set_agents(
    rocprofiler_context_id_t context_id, const rocprofiler_agent_id_t* agents, size_t agents_count);

ROCPROFILER_EXTERN_C_FINI
