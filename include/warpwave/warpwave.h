// All that warpwave adds to the tool interface: its kinds and records, and an operation id for each
// OpenCL and CUDA function.
#pragma once

#include <rocprofiler-sdk/external_correlation.h>
#include <warpwave/cuda_api_id.h>
#include <warpwave/opencl_api_id.h>
#include <warpwave/sampling.h>
#include <warpwave/thread_trace.h>
#include <warpwave/tracing.h>
