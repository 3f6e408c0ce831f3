// The older ROCTx, for programs that link with -lroctx64. Its functions behave like their namesakes
// in <rocprofiler-sdk-roctx/roctx.h>, which new code should use.
#pragma once

#include <stdint.h>

#define ROCTX_VERSION_MAJOR 4
#define ROCTX_VERSION_MINOR 1

#define ROCTX_API __attribute__((visibility("default")))

#define roctxMark(message) roctxMarkA(message)
#define roctxRangePush(message) roctxRangePushA(message)
#define roctxRangeStart(message) roctxRangeStartA(message)

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t roctx_range_id_t;

// The version of the loaded library.
ROCTX_API uint32_t roctx_version_major(void);
ROCTX_API uint32_t roctx_version_minor(void);

ROCTX_API void roctxMarkA(const char* message);
ROCTX_API int roctxRangePushA(const char* message);
ROCTX_API int roctxRangePop(void);
ROCTX_API roctx_range_id_t roctxRangeStartA(const char* message);
ROCTX_API void roctxRangeStop(roctx_range_id_t id);

#ifdef __cplusplus
}
#endif
