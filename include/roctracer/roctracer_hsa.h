// The HSA_API and HSA_OPS domains. The ids and the layout here are warpwave's own: compile tools
// that use them against this header.
#pragma once

#if __has_include(<hsa/hsa_ext_amd.h>)
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#endif

#include <rocprofiler-sdk/hsa/api_args.h>
#include <roctracer/hsa_api_id.h>

#include "roctracer.h"

typedef enum hsa_op_id_t {
    HSA_OP_ID_DISPATCH = 0,
    HSA_OP_ID_COPY = 1,
    HSA_OP_ID_BARRIER = 2,  // not implemented
    HSA_OP_ID_NUMBER = 3,
} hsa_op_id_t;

// The callback data of HSA_API.
typedef struct hsa_api_data_t {
    uint64_t correlation_id;
    uint32_t phase;  // an activity_api_phase_t
    union {          // the result, at the exit
        uint64_t uint64_t_retval;
        uint32_t uint32_t_retval;
        warpwave_arg_hsa_signal_value_t hsa_signal_value_t_retval;
        warpwave_arg_hsa_status_t hsa_status_t_retval;
    };
    rocprofiler_hsa_api_args_t args;  // read the member that is named after the operation
    uint64_t* phase_data;             // the tool's own word, from enter to exit
} hsa_api_data_t;
