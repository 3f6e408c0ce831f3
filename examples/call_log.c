// Callback tracing: prints each OpenCL or CUDA call with its arguments, when it returns.
//
//   call 9: clCreateKernel(program=0x5581c0, kernel_name=increment, errcode_ret=0x0) 5210 ns
//   call 3 in 2: cuMemAlloc_v2(dptr=0x7f2600000000, bytesize=4096) 81344 ns

#include <rocprofiler-sdk/rocprofiler.h>
#include <warpwave/tracing.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CHECK(call) check(call, #call)

static void check(rocprofiler_status_t status, const char* call) {
    if (status == ROCPROFILER_STATUS_SUCCESS) return;
    fprintf(stderr, "call_log: %s: %s\n", call, rocprofiler_get_status_string(status));
}

enum { text_size = 1024 };

// Appends one argument to the text in `data`, as far as it fits.
static int append_argument(rocprofiler_callback_tracing_kind_t kind,
                           rocprofiler_tracing_operation_t operation, uint32_t index,
                           const void* address, int32_t pointer_depth, const char* type,
                           const char* name, const char* value, int32_t dereferences, void* data) {
    (void)kind, (void)operation, (void)address, (void)pointer_depth, (void)type, (void)dereferences;
    char* text = data;
    const size_t used = strlen(text);
    snprintf(text + used, text_size - used, "%s%s=%s", index == 0 ? "" : ", ", name, value);
    return 0;  // go on to the next argument
}

// Runs before and after each call, on the thread that makes it.
static void on_call(rocprofiler_callback_tracing_record_t record,
                    rocprofiler_user_data_t* user_data, void* data) {
    (void)data;
    rocprofiler_timestamp_t now_ns = 0;
    CHECK(rocprofiler_get_timestamp(&now_ns));
    if (record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER) {
        user_data->value = now_ns;  // comes back at this call's EXIT
        return;
    }

    const char* name = "";
    CHECK(rocprofiler_query_callback_tracing_kind_operation_name(record.kind, record.operation,
                                                                 &name, NULL));

    // The call has written its outputs by now, so following one pointer shows them.
    char arguments[text_size] = "";
    CHECK(rocprofiler_iterate_callback_tracing_kind_operation_args(record, append_argument, 1,
                                                                   arguments));

    // A call has an ancestor if it was made inside another, as CUDA's runtime calls its driver.
    char inside[32] = "";
    if (record.correlation_id.ancestor != 0) {
        snprintf(inside, sizeof inside, " in %" PRIu64, record.correlation_id.ancestor);
    }

    // One fprintf for the whole line keeps the lines of different threads apart.
    fprintf(stderr, "call %" PRIu64 "%s: %s(%s) %" PRIu64 " ns\n", record.correlation_id.internal,
            inside, name, arguments, now_ns - user_data->value);
}

static int initialize(rocprofiler_client_finalize_t finalize_early, void* tool_data) {
    (void)finalize_early, (void)tool_data;
    rocprofiler_context_id_t context = {0};
    CHECK(rocprofiler_create_context(&context));

    // A kind can be configured whether or not the program uses its runtime, so ask for them all.
    const rocprofiler_callback_tracing_kind_t kinds[] = {
        WARPWAVE_CALLBACK_TRACING_OPENCL_API, WARPWAVE_CALLBACK_TRACING_CUDA_RUNTIME_API,
        WARPWAVE_CALLBACK_TRACING_CUDA_DRIVER_API, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API};
    for (size_t index = 0; index < sizeof kinds / sizeof kinds[0]; ++index) {
        // An empty list of operations means every function.
        CHECK(rocprofiler_configure_callback_tracing_service(context, kinds[index], NULL, 0,
                                                             on_call, NULL));
    }
    CHECK(rocprofiler_start_context(context));
    return 0;
}

// The library looks for a function of this name when the program first uses a runtime.
rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t version,
                                                           const char* version_text,
                                                           uint32_t priority,
                                                           rocprofiler_client_id_t* client) {
    (void)version, (void)version_text, (void)priority;
    client->name = "call_log";
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, NULL, NULL};
    return &result;
}
