// The catalogue of hardware counters. An id stays valid for the life of the process. Agents of one
// architecture share it if the counter has the same dimensions on them.
#pragma once

#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/deprecated/counters.h>
#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

// Strings are static, and empty where they do not apply.
typedef struct rocprofiler_counter_info_v0_t {
    rocprofiler_counter_id_t id;
    const char* name;
    const char* description;
    const char* block;        // the hardware unit that counts it
    const char* expression;   // of a derived counter
    uint8_t is_constant : 1;  // a property of the agent
    uint8_t is_derived : 1;   // computed from other counters
} rocprofiler_counter_info_v0_t;

// A position along one dimension.
typedef struct rocprofiler_counter_dimension_info_t {
    uint64_t size;
    const char* dimension_name;
    size_t index;
} rocprofiler_counter_dimension_info_t;

// One instance of a counter, and its position along each dimension.
typedef struct rocprofiler_counter_record_dimension_instance_info_t {
    uint64_t size;
    rocprofiler_counter_instance_id_t instance_id;
    uint64_t counter_id;
    uint64_t dimensions_count;
    const rocprofiler_counter_dimension_info_t** dimensions;
} rocprofiler_counter_record_dimension_instance_info_t;

// Version 0, plus the counter's dimensions and all its instances.
typedef struct rocprofiler_counter_info_v1_t {
    uint64_t size;
    rocprofiler_counter_id_t id;
    const char* name;
    const char* description;
    const char* block;
    const char* expression;
    uint8_t is_constant : 1;
    uint8_t is_derived : 1;
    uint64_t dimensions_count;
    const rocprofiler_counter_record_dimension_info_t** dimensions;
    uint64_t dimensions_instances_count;
    const rocprofiler_counter_record_dimension_instance_info_t** dimensions_instances;
} rocprofiler_counter_info_v1_t;

// The counter that a record's `id` is an instance of.
ROCPROFILER_API rocprofiler_status_t rocprofiler_query_record_counter_id(
    rocprofiler_counter_instance_id_t id, rocprofiler_counter_id_t* counter_id);

// The position of that instance along a dimension; 0 along one that the counter lacks. Dimension 0
// gives its index among all the counter's instances.
ROCPROFILER_API rocprofiler_status_t rocprofiler_query_record_dimension_position(
    rocprofiler_counter_instance_id_t id, rocprofiler_counter_dimension_id_t dim, size_t* pos);

// Fills `info`, which points to the struct that `version` names. Its arrays are static too.
// Fails with INCOMPATIBLE_ABI or COUNTER_NOT_FOUND.
ROCPROFILER_API rocprofiler_status_t rocprofiler_query_counter_info(
    rocprofiler_counter_id_t counter_id, rocprofiler_counter_info_version_id_t version, void* info);

typedef rocprofiler_status_t (*rocprofiler_available_counters_cb_t)(
    rocprofiler_agent_id_t agent_id, rocprofiler_counter_id_t* counters, size_t num_counters,
    void* user_data);

// Calls `cb` once with all the agent's counters, and returns its status. Fails with
// AGENT_NOT_FOUND, or with AGENT_ARCH_NOT_SUPPORTED if the agent has no counters.
ROCPROFILER_API rocprofiler_status_t rocprofiler_iterate_agent_supported_counters(
    rocprofiler_agent_id_t agent_id, rocprofiler_available_counters_cb_t cb, void* user_data);

// Defines a derived counter for the agent's architecture; see docs/counter-definitions.md. Fails
// with AST_GENERATION_FAILED for bad syntax or an unknown name, AST_NOT_FOUND for dimensions that
// do not fit, and INVALID_ARGUMENT if the name is taken. A warning gives the details.
ROCPROFILER_API rocprofiler_status_t rocprofiler_create_counter(
    const char* name, size_t name_len, const char* expr, size_t expr_len, const char* description,
    size_t description_len, rocprofiler_agent_id_t agent, rocprofiler_counter_id_t* counter_id);

ROCPROFILER_EXTERN_C_FINI
