// Buffered tracing with external ids: prints each kernel and copy with the function that the
// program called to submit it.
//
//   MEMORY_COPY_HOST_TO_DEVICE of 4096 bytes from cudaMemcpy: 2112 ns
//   KERNEL_DISPATCH of 8x6x4 work-items from clEnqueueNDRangeKernel: 10480 ns
//
// Work finishes after its call has returned, and its record arrives later still. An external id is
// a word of the tool's own that travels from the submission to the record. Here it points to the
// function's name; a framework would put the id of its current operator there.

#include <rocprofiler-sdk/rocprofiler.h>
#include <warpwave/tracing.h>

#include <inttypes.h>
#include <stdio.h>

#define CHECK(call) check(call, #call)

static void check(rocprofiler_status_t status, const char* call) {
    if (status == ROCPROFILER_STATUS_SUCCESS) return;
    fprintf(stderr, "work_log: %s: %s\n", call, rocprofiler_get_status_string(status));
}

static rocprofiler_buffer_id_t buffer;

// These need no lock: a buffer's callback never runs concurrently with itself.
static uint64_t kernel_count;
static uint64_t copy_count;

// Keeps the function's name on this thread's stack of external ids while the call lasts.
static void on_call(rocprofiler_callback_tracing_record_t record,
                    rocprofiler_user_data_t* user_data, void* data) {
    (void)user_data, (void)data;
    if (record.correlation_id.ancestor != 0) return;  // a runtime's call, not the program's

    if (record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER) {
        const char* name = NULL;  // a static string, so it outlives the record
        CHECK(rocprofiler_query_callback_tracing_kind_operation_name(record.kind, record.operation,
                                                                     &name, NULL));
        const rocprofiler_user_data_t id = {.ptr = (void*)name};
        CHECK(rocprofiler_push_external_correlation_id(record.context_id, record.thread_id, id));
    } else {
        CHECK(rocprofiler_pop_external_correlation_id(record.context_id, record.thread_id, NULL));
    }
}

static const char* submitter(rocprofiler_async_correlation_id_t id) {
    return id.external.ptr != NULL ? id.external.ptr : "an untraced call";
}

static void print_kernel(const rocprofiler_buffer_tracing_kernel_dispatch_record_t* kernel) {
    const rocprofiler_dim3_t grid = kernel->dispatch_info.grid_size;
    fprintf(stderr, "KERNEL_DISPATCH of %ux%ux%u work-items from %s: %" PRIu64 " ns\n", grid.x,
            grid.y, grid.z, submitter(kernel->correlation_id),
            kernel->end_timestamp - kernel->start_timestamp);
    ++kernel_count;
}

static void print_copy(const rocprofiler_buffer_tracing_memory_copy_record_t* copy) {
    const char* direction = "";
    CHECK(rocprofiler_query_buffer_tracing_kind_operation_name(copy->kind, copy->operation,
                                                               &direction, NULL));
    fprintf(stderr, "%s of %" PRIu64 " bytes from %s: %" PRIu64 " ns\n", direction, copy->bytes,
            submitter(copy->correlation_id), copy->end_timestamp - copy->start_timestamp);
    ++copy_count;
}

// Runs on a thread of the library, so the program does not wait for the printing.
static void on_records(rocprofiler_context_id_t context, rocprofiler_buffer_id_t from,
                       rocprofiler_record_header_t** headers, size_t count, void* data,
                       uint64_t drop_count) {
    (void)context, (void)from, (void)data, (void)drop_count;  // a LOSSLESS buffer drops nothing
    for (size_t index = 0; index < count; ++index) {
        const rocprofiler_record_header_t* header = headers[index];
        if (header->category != ROCPROFILER_BUFFER_CATEGORY_TRACING) continue;
        switch (header->kind) {
            case ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH:
                print_kernel(header->payload);
                break;
            case ROCPROFILER_BUFFER_TRACING_MEMORY_COPY:
                print_copy(header->payload);
                break;
            default:
                break;
        }
    }
}

static int initialize(rocprofiler_client_finalize_t finalize_early, void* tool_data) {
    (void)finalize_early, (void)tool_data;
    rocprofiler_context_id_t context = {0};
    CHECK(rocprofiler_create_context(&context));

    // Delivery starts when the buffer is half full, and new records go on into the other half.
    const size_t size_bytes = 1 << 20;
    CHECK(rocprofiler_create_buffer(context, size_bytes, size_bytes / 2,
                                    ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_records, NULL, &buffer));

    // Kernels and copies have the same kinds and records on every runtime.
    CHECK(rocprofiler_configure_buffer_tracing_service(
        context, ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, NULL, 0, buffer));
    CHECK(rocprofiler_configure_buffer_tracing_service(
        context, ROCPROFILER_BUFFER_TRACING_MEMORY_COPY, NULL, 0, buffer));

    const rocprofiler_callback_tracing_kind_t calls[] = {
        WARPWAVE_CALLBACK_TRACING_OPENCL_API, WARPWAVE_CALLBACK_TRACING_CUDA_RUNTIME_API,
        WARPWAVE_CALLBACK_TRACING_CUDA_DRIVER_API, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API};
    for (size_t index = 0; index < sizeof calls / sizeof calls[0]; ++index) {
        CHECK(rocprofiler_configure_callback_tracing_service(context, calls[index], NULL, 0,
                                                             on_call, NULL));
    }
    CHECK(rocprofiler_start_context(context));
    return 0;
}

// Runs at exit, once the work in flight is in the buffer. Without the flush it would stay there.
static void finalize(void* tool_data) {
    (void)tool_data;
    CHECK(rocprofiler_flush_buffer(buffer));
    fprintf(stderr, "kernels: %" PRIu64 ", copies: %" PRIu64 "\n", kernel_count, copy_count);
}

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t version,
                                                           const char* version_text,
                                                           uint32_t priority,
                                                           rocprofiler_client_id_t* client) {
    (void)version, (void)version_text, (void)priority;
    client->name = "work_log";
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, finalize, NULL};
    return &result;
}
