// Macros for linkage, and for what C and C++ spell differently.
#pragma once

#include <rocprofiler-sdk/version.h>

// Keeps a function visible under -fvisibility=hidden.
#define ROCPROFILER_PUBLIC_API __attribute__((visibility("default")))

// Marks a function of the library. No parameter is declared non-null: the library checks each.
#define ROCPROFILER_API ROCPROFILER_PUBLIC_API

#ifdef __cplusplus
#define ROCPROFILER_EXTERN_C_INIT extern "C" {
#define ROCPROFILER_EXTERN_C_FINI }
#else
#define ROCPROFILER_EXTERN_C_INIT
#define ROCPROFILER_EXTERN_C_FINI
#endif

// Marks an enum to which <warpwave/tracing.h> adds values beyond _LAST. C++ allows such values only
// if the underlying type is fixed.
#ifdef __cplusplus
#define ROCPROFILER_OPEN_ENUM : unsigned int
#else
#define ROCPROFILER_OPEN_ENUM
#endif
