#pragma once

#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>

#include <cstdint>
#include <vector>

#include "backends/cuda/driver.hpp"

// The part of CUPTI that counts and samples. It is whole only from CUDA 12.6 on, so it is looked up
// when it is needed. All here throws a counters::Refusal.
namespace warpwave::cuda {

#define WARPWAVE_PROFILER_FUNCTIONS(X)              \
    X(cuptiDeviceGetChipName)                       \
    X(cuptiGetCubinCrc)                             \
    X(cuptiPCSamplingDisable)                       \
    X(cuptiPCSamplingEnable)                        \
    X(cuptiPCSamplingGetData)                       \
    X(cuptiPCSamplingGetNumStallReasons)            \
    X(cuptiPCSamplingGetStallReasons)               \
    X(cuptiPCSamplingSetConfigurationAttribute)     \
    X(cuptiPCSamplingStart)                         \
    X(cuptiPCSamplingStop)                          \
    X(cuptiPmSamplingCounterDataGetSampleInfo)      \
    X(cuptiPmSamplingCounterDataImageInitialize)    \
    X(cuptiPmSamplingDecodeData)                    \
    X(cuptiPmSamplingDisable)                       \
    X(cuptiPmSamplingEnable)                        \
    X(cuptiPmSamplingGetCounterAvailability)        \
    X(cuptiPmSamplingGetCounterDataInfo)            \
    X(cuptiPmSamplingGetCounterDataSize)            \
    X(cuptiPmSamplingSetConfig)                     \
    X(cuptiPmSamplingStart)                         \
    X(cuptiPmSamplingStop)                          \
    X(cuptiProfilerDeviceSupported)                 \
    X(cuptiProfilerHostConfigAddMetrics)            \
    X(cuptiProfilerHostDeinitialize)                \
    X(cuptiProfilerHostEvaluateToGpuValues)         \
    X(cuptiProfilerHostGetBaseMetrics)              \
    X(cuptiProfilerHostGetConfigImage)              \
    X(cuptiProfilerHostGetConfigImageSize)          \
    X(cuptiProfilerHostGetMetricProperties)         \
    X(cuptiProfilerHostGetNumOfPasses)              \
    X(cuptiProfilerHostGetSubMetrics)               \
    X(cuptiProfilerHostGetSupportedChips)           \
    X(cuptiProfilerHostInitialize)                  \
    X(cuptiProfilerInitialize)                      \
    X(cuptiRangeProfilerCounterDataGetRangeInfo)    \
    X(cuptiRangeProfilerCounterDataImageInitialize) \
    X(cuptiRangeProfilerDecodeData)                 \
    X(cuptiRangeProfilerDisable)                    \
    X(cuptiRangeProfilerEnable)                     \
    X(cuptiRangeProfilerGetCounterDataInfo)         \
    X(cuptiRangeProfilerGetCounterDataSize)         \
    X(cuptiRangeProfilerPopRange)                   \
    X(cuptiRangeProfilerPushRange)                  \
    X(cuptiRangeProfilerSetConfig)                  \
    X(cuptiRangeProfilerStart)                      \
    X(cuptiRangeProfilerStop)                       \
    X(cuptiSassMetricsDisable)                      \
    X(cuptiSassMetricsEnable)                       \
    X(cuptiSassMetricsFlushData)                    \
    X(cuptiSassMetricsGetDataProperties)            \
    X(cuptiSassMetricsGetProperties)                \
    X(cuptiSassMetricsSetConfig)

struct Profiler {
#define MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
    WARPWAVE_PROFILER_FUNCTIONS(MEMBER)
#undef MEMBER
};

// The functions of the CUPTI that is in use. Those of the host need no GPU.
const Profiler& profiler();

// Must precede all that touches a device. It needs no context, and only the first call does
// anything.
void initialize_profiler();

// CUPTI's image of the counters that the device has. Reading it takes the counters for a moment.
std::vector<std::uint8_t> read_availability(int device);

// The refusal names the action, the cause and the remedy.
void check_counting(CUptiResult result, const char* action);

// The arguments of one of these functions, by their type and some designated fields.
#define WARPWAVE_PARAMS(Type, ...) \
    Type { .structSize = Type##_STRUCT_SIZE, __VA_ARGS__ }

// Gives back the arguments, with their outputs.
template <typename Params>
Params call_profiler(CUptiResult (*function)(Params*), const char* action, Params params) {
    const OwnCalls own;
    check_counting(function(&params), action);
    return params;
}

}  // namespace warpwave::cuda
