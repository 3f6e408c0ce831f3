// ROCTx: marks and named ranges that a program adds to its own trace.
//
// Link with -lrocprofiler-sdk-roctx. Every function may be called on any thread, and works whether
// or not a profiler is present. Strings need to live only for the call.
#pragma once

#include <rocprofiler-sdk-roctx/types.h>

#define ROCTX_API __attribute__((visibility("default")))

#define roctxMark(message) roctxMarkA(message)
#define roctxRangePush(message) roctxRangePushA(message)
#define roctxRangeStart(message) roctxRangeStartA(message)

#ifdef __cplusplus
extern "C" {
#endif

// Marks an instant.
ROCTX_API void roctxMarkA(const char* message);

// Opens a range inside those that are open on this thread. Returns its depth, from 0.
ROCTX_API int roctxRangePushA(const char* message);

// Closes this thread's innermost range. Returns its depth, or -1 if none is open.
ROCTX_API int roctxRangePop(void);

// Opens a range that may overlap others, and that any thread may stop.
ROCTX_API roctx_range_id_t roctxRangeStartA(const char* message);

ROCTX_API void roctxRangeStop(roctx_range_id_t id);

// Ask the profiler to pause or resume for one thread, or for all if `tid` is 0. What happens is up
// to each tool. Both return 0.
ROCTX_API int roctxProfilerPause(roctx_thread_id_t tid);
ROCTX_API int roctxProfilerResume(roctx_thread_id_t tid);

// Offer tools a name for the calling thread, an agent, a device or a stream. All return 0.
ROCTX_API int roctxNameOsThread(const char* name);
ROCTX_API int roctxNameHsaAgent(const char* name, const struct hsa_agent_s* agent);
ROCTX_API int roctxNameHipDevice(const char* name, int device_id);
ROCTX_API int roctxNameHipStream(const char* name, const struct ihipStream_t* stream);

// Gives the calling thread's id, and returns 0.
ROCTX_API int roctxGetThreadId(roctx_thread_id_t* tid);

#ifdef __cplusplus
}
#endif
