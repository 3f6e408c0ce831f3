// A context is a set of services that start and stop together. It lasts as long as the process.
#pragma once

#include <rocprofiler-sdk/fwd.h>

// The null handle, which names no context.
#ifdef __cplusplus
#define ROCPROFILER_CONTEXT_NONE (rocprofiler_context_id_t{0})
#else
#define ROCPROFILER_CONTEXT_NONE ((rocprofiler_context_id_t){0})
#endif

ROCPROFILER_EXTERN_C_INIT

// Creates a stopped context. Initialization only. The handle must be 0 on entry, else
// CONTEXT_ID_NOT_ZERO.
ROCPROFILER_API rocprofiler_status_t
rocprofiler_create_context(rocprofiler_context_id_t* context_id);

// Starting an active context succeeds. Allowed in callbacks.
// CONTEXT_NOT_FOUND; CONFIGURATION_LOCKED once finalization has begun.
ROCPROFILER_API rocprofiler_status_t rocprofiler_start_context(rocprofiler_context_id_t context_id);

// Does not wait for the device: calls and work that began while the context was active are still
// reported to it. Allowed in callbacks.
// CONTEXT_NOT_FOUND if the context is unknown or not active; after finalization, success.
ROCPROFILER_API rocprofiler_status_t rocprofiler_stop_context(rocprofiler_context_id_t context_id);

// Both set `status` to 1 or 0. Every context that exists is valid. CONTEXT_NOT_FOUND, with 0.
ROCPROFILER_API rocprofiler_status_t
rocprofiler_context_is_active(rocprofiler_context_id_t context_id, int* status);
ROCPROFILER_API rocprofiler_status_t
rocprofiler_context_is_valid(rocprofiler_context_id_t context_id, int* status);

ROCPROFILER_EXTERN_C_FINI
