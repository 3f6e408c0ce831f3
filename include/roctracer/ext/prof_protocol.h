// The domains and the activity record of the roctracer interface.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum activity_domain_t {
    ACTIVITY_DOMAIN_HSA_API = 0,  // calls of HSA
    ACTIVITY_DOMAIN_HSA_OPS = 1,  // dispatches and copies, as HSA sees them
    ACTIVITY_DOMAIN_HIP_OPS = 2,  // kernels, copies and memsets, as HIP sees them
    ACTIVITY_DOMAIN_HCC_OPS = ACTIVITY_DOMAIN_HIP_OPS,
    ACTIVITY_DOMAIN_HIP_VDI = ACTIVITY_DOMAIN_HIP_OPS,
    ACTIVITY_DOMAIN_HIP_API = 3,  // calls of HIP
    ACTIVITY_DOMAIN_KFD_API = 4,  // not implemented
    ACTIVITY_DOMAIN_EXT_API = 5,  // external correlation ids
    ACTIVITY_DOMAIN_ROCTX = 6,    // markers
    ACTIVITY_DOMAIN_HSA_EVT = 7,  // not implemented
    ACTIVITY_DOMAIN_NUMBER = 8,
} activity_domain_t;

typedef enum activity_api_phase_t {
    ACTIVITY_API_PHASE_ENTER = 0,
    ACTIVITY_API_PHASE_EXIT = 1,
} activity_api_phase_t;

typedef uint32_t activity_kind_t;
typedef uint32_t activity_op_t;
typedef uint64_t activity_correlation_id_t;

// Nanoseconds of CLOCK_BOOTTIME.
typedef uint64_t roctracer_timestamp_t;

typedef struct activity_record_s {
    uint32_t domain;
    activity_kind_t kind;  // in HIP_OPS, what HIP calls the command; elsewhere 0
    activity_op_t op;
    __extension__ union {
        struct {
            activity_correlation_id_t correlation_id;
            roctracer_timestamp_t begin_ns;
            roctracer_timestamp_t end_ns;
        };
        struct {
            uint32_t se;
            uint64_t cycle;
            uint64_t pc;
        } pc_sample;  // never produced
    };
    __extension__ union {
        struct {            // of device work
            int device_id;  // the GPU's node in the driver's topology
            uint64_t queue_id;
        };
        struct {  // of a call
            uint32_t process_id;
            uint32_t thread_id;
        };
        activity_correlation_id_t external_id;  // in EXT_API
    };
    union {
        size_t bytes;              // of a copy or memset
        const char* kernel_name;   // of a dispatch; never null, and never freed
        const char* mark_message;  // never produced
    };
} activity_record_t;

// Runs on the thread of the call. `data` is the domain's struct, and lasts until this returns.
typedef void (*activity_rtapi_callback_t)(uint32_t domain, uint32_t cid, const void* data,
                                          void* arg);

// No function takes these two. Older tools name them.
typedef void (*activity_sync_callback_t)(uint32_t cid, activity_record_t* record, const void* data,
                                         void* arg);
typedef void (*activity_async_callback_t)(uint32_t op, void* record, void* arg);
