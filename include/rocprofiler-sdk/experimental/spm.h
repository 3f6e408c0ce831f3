// Streaming performance monitors: counters that are sampled at an interval, during each dispatch or
// for a whole device. These are newer than version 1.0 of the interface: the names of the functions
// are AMD's, and the layouts are warpwave's own.
#pragma once

#include <rocprofiler-sdk/device_counting_service.h>
#include <rocprofiler-sdk/dispatch_counting_service.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_spm_interval_unit_t {
    ROCPROFILER_SPM_INTERVAL_UNIT_NONE = 0,
    ROCPROFILER_SPM_INTERVAL_UNIT_SCLK_CYCLES = 1,  // at the agent's highest shader clock
    ROCPROFILER_SPM_INTERVAL_UNIT_NANOSECONDS = 2,
} rocprofiler_spm_interval_unit_t;

// The intervals that an agent can sample at, in one unit.
typedef struct rocprofiler_spm_configuration_t {
    uint64_t size;
    rocprofiler_spm_interval_unit_t unit;
    uint64_t min_interval;
    uint64_t default_interval;
    uint64_t max_interval;
} rocprofiler_spm_configuration_t;

typedef struct rocprofiler_spm_parameters_t {
    uint64_t size;
    rocprofiler_spm_interval_unit_t unit;
    uint64_t interval;
} rocprofiler_spm_parameters_t;

// What a batch holds, as bits.
typedef enum rocprofiler_spm_record_flag_t {
    ROCPROFILER_SPM_RECORD_FLAG_NONE = 0,
    ROCPROFILER_SPM_RECORD_FLAG_DATA = 1,
    ROCPROFILER_SPM_RECORD_FLAG_DATA_LOSS = 2,     // samples are missing before this batch
    ROCPROFILER_SPM_RECORD_FLAG_DISPATCH_END = 4,  // it is empty, and the last of its stream
} rocprofiler_spm_record_flag_t;

// What one instance of a counter counted in one interval.
typedef struct rocprofiler_spm_counter_record_t {
    uint64_t size;
    rocprofiler_timestamp_t start_timestamp;
    rocprofiler_timestamp_t timestamp;  // the end of the interval
    rocprofiler_counter_record_t counter;
} rocprofiler_spm_counter_record_t;

// In a buffer, precedes the `num_records` values of one batch. For a whole device, the dispatch
// has only its agent.
typedef struct rocprofiler_spm_batch_record_t {
    uint64_t size;
    uint64_t num_records;
    uint64_t flags;
    rocprofiler_dispatch_counting_service_data_t dispatch_data;
} rocprofiler_spm_batch_record_t;

// The kinds of those two, in category COUNTERS.
#define ROCPROFILER_COUNTER_RECORD_SPM_BATCH_HEADER 64
#define ROCPROFILER_COUNTER_RECORD_SPM_VALUE 65

typedef rocprofiler_status_t (*rocprofiler_spm_available_configurations_cb_t)(
    const rocprofiler_spm_configuration_t* configs, size_t num_configs, void* user_data);

// Calls `cb` once, with one element for each unit.
ROCPROFILER_API rocprofiler_status_t rocprofiler_spm_query_agent_configurations(
    rocprofiler_agent_id_t agent_id, rocprofiler_spm_available_configurations_cb_t cb,
    void* user_data);

// Calls `cb` once with the counters that the agent can stream.
ROCPROFILER_API rocprofiler_status_t rocprofiler_spm_iterate_agent_supported_counters(
    rocprofiler_agent_id_t agent_id, rocprofiler_available_counters_cb_t cb, void* user_data);

// As rocprofiler_create_counter_config(). With no parameters, the interval is the default one.
ROCPROFILER_API rocprofiler_status_t rocprofiler_spm_create_counter_config(
    rocprofiler_agent_id_t agent_id, rocprofiler_counter_id_t* counters_list, size_t counters_count,
    const rocprofiler_spm_parameters_t* parameters, rocprofiler_counter_config_id_t* config_id);

ROCPROFILER_API rocprofiler_status_t
rocprofiler_spm_destroy_counter_config(rocprofiler_counter_config_id_t config_id);

// Receives one batch, on an internal thread. The dispatch's times are 0 until the last.
typedef void (*rocprofiler_spm_dispatch_counting_record_cb_t)(
    rocprofiler_dispatch_counting_service_data_t dispatch_data,
    rocprofiler_spm_counter_record_t* records, size_t record_count, uint64_t flags,
    rocprofiler_user_data_t user_data, void* callback_data_args);

// These three work as their namesakes in dispatch_counting_service.h.
ROCPROFILER_API rocprofiler_status_t rocprofiler_spm_configure_callback_dispatch_service(
    rocprofiler_context_id_t context_id,
    rocprofiler_dispatch_counting_service_cb_t dispatch_callback, void* dispatch_callback_args,
    rocprofiler_spm_dispatch_counting_record_cb_t record_callback, void* record_callback_args);

ROCPROFILER_API rocprofiler_status_t rocprofiler_spm_configure_buffer_dispatch_service(
    rocprofiler_context_id_t context_id, rocprofiler_buffer_id_t buffer_id,
    rocprofiler_dispatch_counting_service_cb_t callback, void* callback_data_args);

ROCPROFILER_API rocprofiler_status_t rocprofiler_spm_dispatch_counting_service_set_agents(
    rocprofiler_context_id_t context_id, const rocprofiler_agent_id_t* agents, size_t agents_count);

// Streams a whole agent into the buffer while the context is active. `cb` chooses the config, as in
// rocprofiler_configure_device_counting_service().
ROCPROFILER_API rocprofiler_status_t rocprofiler_configure_spm_device_counting_service(
    rocprofiler_context_id_t context_id, rocprofiler_buffer_id_t buffer_id,
    rocprofiler_agent_id_t agent_id, rocprofiler_device_counting_service_cb_t cb, void* user_data);

ROCPROFILER_EXTERN_C_FINI
