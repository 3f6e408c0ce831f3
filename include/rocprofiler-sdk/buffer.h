// A buffer collects records and delivers them in batches, away from the program's threads.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

// Receives one or more records, in the order of insertion, which is not that of their times. Runs
// on the buffer's callback thread, never concurrently with itself. Headers and payloads are valid
// until it returns. `drop_count` is the total dropped since the buffer was created.
typedef void (*rocprofiler_buffer_tracing_cb_t)(rocprofiler_context_id_t context,
                                                rocprofiler_buffer_id_t buffer_id,
                                                rocprofiler_record_header_t** headers,
                                                size_t num_headers, void* data,
                                                uint64_t drop_count);

// Creates a buffer for `size` bytes of payloads, rounded up to whole pages. A delivery starts when
// it holds `watermark` bytes: 0 delivers every record at once. Initialization only.
// SERVICE_ALREADY_CONFIGURED if `*buffer_id` already names a buffer.
ROCPROFILER_API rocprofiler_status_t rocprofiler_create_buffer(
    rocprofiler_context_id_t context, size_t size, size_t watermark,
    rocprofiler_buffer_policy_t policy, rocprofiler_buffer_tracing_cb_t callback,
    void* callback_data, rocprofiler_buffer_id_t* buffer_id);

// Frees the buffer without delivering what it holds.
// BUFFER_NOT_FOUND; BUFFER_BUSY during a delivery.
ROCPROFILER_API rocprofiler_status_t rocprofiler_destroy_buffer(rocprofiler_buffer_id_t buffer_id);

// Returns once all earlier records have been delivered. Does not wait for the device, but includes
// all work that the program has waited for.
// BUFFER_NOT_FOUND; BUFFER_BUSY from the buffer's own callback; FINALIZED.
ROCPROFILER_API rocprofiler_status_t rocprofiler_flush_buffer(rocprofiler_buffer_id_t buffer_id);

ROCPROFILER_EXTERN_C_FINI
