// The HIP_API and HIP_OPS domains.
#pragma once

#include "roctracer.h"

// The operations of HIP_API (HIP_API_ID_*) and its callback data (hip_api_data_t) are HIP's own.
#if defined(__HIP_PLATFORM_AMD__) || defined(__HIP_PLATFORM_HCC__) || defined(__HIP__)
#include <hip/hip_runtime.h>
#if __has_include(<hip/amd_detail/hip_prof_str.h>)
#include <hip/amd_detail/hip_prof_str.h>
#endif
#endif

// The operations of HIP_OPS. A record's kind is a HipVdiCommandKind of HIP's hip_runtime_prof.h.
typedef enum hip_op_id_t {
    HIP_OP_ID_DISPATCH = 0,
    HIP_OP_ID_COPY = 1,     // and memset
    HIP_OP_ID_BARRIER = 2,  // not implemented
    HIP_OP_ID_NUMBER = 3,
} hip_op_id_t;
