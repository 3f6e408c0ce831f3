// The ROCTX domain. A marker has one callback, with no phases.
#pragma once

#include "roctracer.h"
#include "roctx.h"

typedef enum roctx_api_id_t {
    ROCTX_API_ID_roctxMarkA = 0,
    ROCTX_API_ID_roctxRangePushA = 1,
    ROCTX_API_ID_roctxRangePop = 2,
    ROCTX_API_ID_roctxRangeStartA = 3,
    ROCTX_API_ID_roctxRangeStop = 4,
    ROCTX_API_ID_NUMBER = 5,
} roctx_api_id_t;

typedef struct roctx_api_data_t {
    struct {
        const char* message;  // null for a pop or a stop
        roctx_range_id_t id;  // of a start or a stop
    } args;
} roctx_api_data_t;
