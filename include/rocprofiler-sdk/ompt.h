// OpenMP events, which the library receives as the OpenMP runtime's OMPT tool.
#pragma once

#include <rocprofiler-sdk/fwd.h>
#include <rocprofiler-sdk/ompt/api_args.h>
#include <rocprofiler-sdk/ompt/api_id.h>

ROCPROFILER_EXTERN_C_INIT

// Defined in <omp-tools.h>, which may be included before this header, after it, or not at all.
typedef struct ompt_start_tool_result_t ompt_start_tool_result_t;

// Set `status` to non-zero if the OpenMP runtime has initialized, or finalized, its OMPT tool.
ROCPROFILER_API rocprofiler_status_t rocprofiler_ompt_is_initialized(int* status);
ROCPROFILER_API rocprofiler_status_t rocprofiler_ompt_is_finalized(int* status);

// The library exports ompt_start_tool(), but a runtime calls only the first that it finds. A tool
// that defines its own returns this function's result from it, to have OpenMP traced.
ROCPROFILER_API ompt_start_tool_result_t* rocprofiler_ompt_start_tool(unsigned int omp_version,
                                                                      const char* runtime_version);

ROCPROFILER_EXTERN_C_FINI
