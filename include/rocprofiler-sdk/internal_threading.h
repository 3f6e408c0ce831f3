// The threads that the library creates.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

typedef void (*rocprofiler_internal_thread_library_cb_t)(rocprofiler_runtime_library_t library,
                                                         void* data);

// Calls `precreate` before, and `postcreate` after, each later creation of an internal thread, on
// the thread that creates it. Either may be null. `libs` is a mask of
// rocprofiler_runtime_library_t, and 0 means all. Always succeeds.
ROCPROFILER_API rocprofiler_status_t rocprofiler_at_internal_thread_create(
    rocprofiler_internal_thread_library_cb_t precreate,
    rocprofiler_internal_thread_library_cb_t postcreate, int libs, void* data);

// A thread that runs buffer callbacks. Handle 0 is the one that all buffers share by default.
typedef struct rocprofiler_callback_thread_t {
    uint64_t handle;
} rocprofiler_callback_thread_t;

// CONFIGURATION_LOCKED after initialization.
ROCPROFILER_API rocprofiler_status_t
rocprofiler_create_callback_thread(rocprofiler_callback_thread_t* cb_thread_id);

// Moves a buffer's deliveries to another callback thread.
// CONFIGURATION_LOCKED after initialization; THREAD_NOT_FOUND; BUFFER_NOT_FOUND.
ROCPROFILER_API rocprofiler_status_t rocprofiler_assign_callback_thread(
    rocprofiler_buffer_id_t buffer_id, rocprofiler_callback_thread_t cb_thread_id);

ROCPROFILER_EXTERN_C_FINI
