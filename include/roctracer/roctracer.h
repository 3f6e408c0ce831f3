// The roctracer interface, for programs that link with -lroctracer64. New tools should use
// <rocprofiler-sdk/rocprofiler.h>. Any thread may call any function, also from a callback.
#pragma once

#include "ext/prof_protocol.h"

#define ROCTRACER_VERSION_MAJOR 4
#define ROCTRACER_VERSION_MINOR 1

#define ROCTRACER_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum roctracer_status_t {
    ROCTRACER_STATUS_SUCCESS = 0,
    ROCTRACER_STATUS_ERROR = -1,
    ROCTRACER_STATUS_ERROR_INVALID_DOMAIN_ID = -2,
    ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT = -3,
    ROCTRACER_STATUS_ERROR_DEFAULT_POOL_UNDEFINED = -4,
    ROCTRACER_STATUS_ERROR_DEFAULT_POOL_ALREADY_DEFINED = -5,
    ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION = -6,
    ROCTRACER_STATUS_ERROR_MISMATCHED_EXTERNAL_CORRELATION_ID = -7,
    ROCTRACER_STATUS_ERROR_NOT_IMPLEMENTED = -8,
    // Older names. The positive ones are never returned.
    ROCTRACER_STATUS_BAD_DOMAIN = ROCTRACER_STATUS_ERROR_INVALID_DOMAIN_ID,
    ROCTRACER_STATUS_BAD_PARAMETER = ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT,
    ROCTRACER_STATUS_UNINIT = 2,
    ROCTRACER_STATUS_BREAK = 3,
    ROCTRACER_STATUS_HIP_API_ERR = 6,
    ROCTRACER_STATUS_HIP_OPS_ERR = 7,
    ROCTRACER_STATUS_HCC_OPS_ERR = ROCTRACER_STATUS_HIP_OPS_ERR,
    ROCTRACER_STATUS_HSA_ERR = 7,
    ROCTRACER_STATUS_ROCTX_ERR = 8,
} roctracer_status_t;

typedef activity_domain_t roctracer_domain_t;
typedef activity_rtapi_callback_t roctracer_rtapi_callback_t;
typedef activity_record_t roctracer_record_t;
typedef void roctracer_pool_t;

// Sets a null `*ptr` to `size` bytes as a pool opens, and frees it when `size` is 0.
typedef void (*roctracer_allocator_t)(char** ptr, size_t size, void* arg);

// Runs on the pool's thread. The records last until it returns.
typedef void (*roctracer_buffer_callback_t)(const char* begin, const char* end, void* arg);

typedef struct roctracer_properties_t {
    uint32_t mode;                    // ignored
    size_t buffer_size;               // in bytes; raised to two records if it is less
    roctracer_allocator_t alloc_fun;  // may be null
    void* alloc_arg;
    roctracer_buffer_callback_t buffer_callback_fun;  // if it is null, records are discarded
    void* buffer_callback_arg;
} roctracer_properties_t;

// The version of the loaded library.
ROCTRACER_API uint32_t roctracer_version_major(void);
ROCTRACER_API uint32_t roctracer_version_minor(void);

// Describes this thread's last failure. The text lasts until its next one.
ROCTRACER_API const char* roctracer_error_string(void);

// The name of an operation, or null. In HIP_OPS it is the name of the record's kind.
ROCTRACER_API const char* roctracer_op_string(uint32_t domain, uint32_t op, uint32_t kind);
// The reverse. `kind` may be null.
ROCTRACER_API roctracer_status_t roctracer_op_code(uint32_t domain, const char* str, uint32_t* op,
                                                   uint32_t* kind);

// EXT_API takes a roctracer_ext_properties_t. No other domain has properties.
ROCTRACER_API roctracer_status_t roctracer_set_properties(roctracer_domain_t domain,
                                                          void* properties);

// An operation has one callback, which a later one replaces. A call that had its enter callback
// gets its exit callback; no other begins after disabling has returned.
ROCTRACER_API roctracer_status_t roctracer_enable_op_callback(activity_domain_t domain, uint32_t op,
                                                              activity_rtapi_callback_t callback,
                                                              void* arg);
ROCTRACER_API roctracer_status_t roctracer_enable_domain_callback(
    activity_domain_t domain, activity_rtapi_callback_t callback, void* arg);
ROCTRACER_API roctracer_status_t roctracer_disable_op_callback(activity_domain_t domain,
                                                               uint32_t op);
ROCTRACER_API roctracer_status_t roctracer_disable_domain_callback(activity_domain_t domain);

// Below, a null pool means the default pool, and so does a function without `_expl`.
ROCTRACER_API roctracer_status_t roctracer_open_pool_expl(const roctracer_properties_t* properties,
                                                          roctracer_pool_t** pool);
ROCTRACER_API roctracer_status_t roctracer_open_pool(const roctracer_properties_t* properties);

// Disables the activity that goes to the pool, and flushes it.
ROCTRACER_API roctracer_status_t roctracer_close_pool_expl(roctracer_pool_t* pool);
ROCTRACER_API roctracer_status_t roctracer_close_pool(void);

// Returns the default pool, or null. An open `pool` then takes its place.
ROCTRACER_API roctracer_pool_t* roctracer_default_pool_expl(roctracer_pool_t* pool);
ROCTRACER_API roctracer_pool_t* roctracer_default_pool(void);

// A call or piece of work is recorded in the pool that its operation had when it began.
ROCTRACER_API roctracer_status_t roctracer_enable_op_activity_expl(activity_domain_t domain,
                                                                   uint32_t op,
                                                                   roctracer_pool_t* pool);
ROCTRACER_API roctracer_status_t roctracer_enable_op_activity(activity_domain_t domain,
                                                              uint32_t op);
ROCTRACER_API roctracer_status_t roctracer_enable_domain_activity_expl(activity_domain_t domain,
                                                                       roctracer_pool_t* pool);
ROCTRACER_API roctracer_status_t roctracer_enable_domain_activity(activity_domain_t domain);
ROCTRACER_API roctracer_status_t roctracer_disable_op_activity(activity_domain_t domain,
                                                               uint32_t op);
ROCTRACER_API roctracer_status_t roctracer_disable_domain_activity(activity_domain_t domain);

// Returns when the pool's callback has had the records of all finished calls and work. From that
// callback itself it returns at once.
ROCTRACER_API roctracer_status_t roctracer_flush_activity_expl(roctracer_pool_t* pool);
ROCTRACER_API roctracer_status_t roctracer_flush_activity(void);

// Steps through the records that a pool's callback is given.
ROCTRACER_API roctracer_status_t roctracer_next_record(const activity_record_t* record,
                                                       const activity_record_t** next);

// Reads the clock of the records.
ROCTRACER_API roctracer_status_t roctracer_get_timestamp(roctracer_timestamp_t* timestamp);

#ifdef __cplusplus
}
#endif
