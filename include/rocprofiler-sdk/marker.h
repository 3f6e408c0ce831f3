// The operations, arguments and dispatch tables of markers. NVTX marks and ranges are reported as
// the matching ROCTx calls.
#pragma once

#include <rocprofiler-sdk-roctx/api_trace.h>
#include <rocprofiler-sdk/marker/api_args.h>
#include <rocprofiler-sdk/marker/api_id.h>
#include <rocprofiler-sdk/marker/table_id.h>
