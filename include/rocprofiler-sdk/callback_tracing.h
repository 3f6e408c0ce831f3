// Tracing by callbacks, which run while the traced operation waits.
//
// A context that was active when an operation began receives all its phases, even if it stops in
// between. Calls made from a callback are traced too.
#pragma once

#include <rocprofiler-sdk/fwd.h>
#include <rocprofiler-sdk/hip.h>
#include <rocprofiler-sdk/hsa.h>
#include <rocprofiler-sdk/marker.h>
#include <rocprofiler-sdk/ompt.h>
#include <rocprofiler-sdk/rccl.h>
#include <rocprofiler-sdk/rocdecode.h>
#include <rocprofiler-sdk/rocjpeg.h>

#define ROCPROFILER_CODE_OBJECT_ID_NONE 0

ROCPROFILER_EXTERN_C_INIT

// The payloads of API calls: ENTER and EXIT, on the calling thread. `args` has a member named after
// each function, and changing it does not change the call. `retval` is valid at EXIT.

typedef struct rocprofiler_callback_tracing_hsa_api_data_t {
    uint64_t size;
    rocprofiler_hsa_api_args_t args;
    rocprofiler_hsa_api_retval_t retval;
} rocprofiler_callback_tracing_hsa_api_data_t;

typedef struct rocprofiler_callback_tracing_hip_api_data_t {
    uint64_t size;
    rocprofiler_hip_api_args_t args;
    rocprofiler_hip_api_retval_t retval;
} rocprofiler_callback_tracing_hip_api_data_t;

typedef struct rocprofiler_callback_tracing_ompt_data_t {
    uint64_t size;
    rocprofiler_ompt_args_t args;
} rocprofiler_callback_tracing_ompt_data_t;

typedef struct rocprofiler_callback_tracing_marker_api_data_t {
    uint64_t size;
    rocprofiler_marker_api_args_t args;
    rocprofiler_marker_api_retval_t retval;
} rocprofiler_callback_tracing_marker_api_data_t;

typedef struct rocprofiler_callback_tracing_rccl_api_data_t {
    uint64_t size;
    rocprofiler_rccl_api_args_t args;
    rocprofiler_rccl_api_retval_t retval;
} rocprofiler_callback_tracing_rccl_api_data_t;

typedef struct rocprofiler_callback_tracing_rocdecode_api_data_t {
    uint64_t size;
    rocprofiler_rocdecode_api_args_t args;
    rocprofiler_rocdecode_api_retval_t retval;
} rocprofiler_callback_tracing_rocdecode_api_data_t;

typedef struct rocprofiler_callback_tracing_rocjpeg_api_data_t {
    uint64_t size;
    rocprofiler_rocjpeg_api_args_t args;
    rocprofiler_rocjpeg_api_retval_t retval;
} rocprofiler_callback_tracing_rocjpeg_api_data_t;

typedef enum rocprofiler_code_object_storage_type_t {
    ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_NONE = 0,
    ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE = 1,
    ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY = 2,
    ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_LAST = 3,
} rocprofiler_code_object_storage_type_t;

// Stands in for hsa_agent_t, so that the HSA headers are not needed.
typedef struct rocprofiler_hsa_agent_t {
    uint64_t handle;
} rocprofiler_hsa_agent_t;

// CODE_OBJECT_LOAD: a program or module on one agent, reported on the thread that loads it.
//
// On loading, the object comes first and then its symbols, all before any dispatch of them.
// Unloading has the same order, and goes to exactly the contexts that saw the load, active or not,
// with the user data that they left. Strings stay valid after it.
typedef struct rocprofiler_callback_tracing_code_object_load_data_t {
    uint64_t size;
    uint64_t code_object_id;  // from 1, never reused
    union {
        rocprofiler_agent_id_t rocp_agent;  // an older name
        rocprofiler_agent_id_t agent_id;
    };
    rocprofiler_hsa_agent_t hsa_agent;
    const char* uri;  // never null
    uint64_t load_base;
    uint64_t load_size;
    int64_t load_delta;  // a loaded address minus the same address in the file
    rocprofiler_code_object_storage_type_t storage_type;
    __extension__ union {
        int storage_file;  // FILE: its descriptor
        struct {           // MEMORY: the image
            uint64_t memory_base;
            uint64_t memory_size;
        };
    };
} rocprofiler_callback_tracing_code_object_load_data_t;

// CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER: gives a kernel id its name.
typedef struct rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t {
    uint64_t size;
    uint64_t kernel_id;
    uint64_t code_object_id;
    const char* kernel_name;        // may be mangled; never null
    uint64_t kernel_object;         // the runtime's handle
    uint32_t kernarg_segment_size;  // bytes of arguments
    uint32_t kernarg_segment_alignment;
    uint32_t group_segment_size;    // static local (shared) bytes per workgroup
    uint32_t private_segment_size;  // private bytes per work-item
    uint32_t sgpr_count;            // scalar registers
    uint32_t arch_vgpr_count;       // vector registers
    uint32_t accum_vgpr_count;      // accumulation registers
    int64_t kernel_code_entry_byte_offset;
    rocprofiler_address_t kernel_address;
} rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;

// CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER: the host function that launches a kernel. Follows that
// kernel's symbol, where known, and has no unload.
typedef struct rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t {
    uint64_t size;
    uint64_t host_function_id;
    uint64_t kernel_id;
    uint64_t code_object_id;
    rocprofiler_address_t host_function;
    rocprofiler_address_t modules;
    const char* device_function;
    uint32_t thread_limit;
    rocprofiler_dim3_t thread_ids;
    rocprofiler_dim3_t block_ids;
    rocprofiler_dim3_t block_dims;
    rocprofiler_dim3_t grid_dims;
    uint64_t workgroup_size;
} rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t;

// KERNEL_DISPATCH. ENQUEUE has ENTER and EXIT on the submitting thread, with times of 0. COMPLETE
// has phase NONE and the times, and comes in any order and possibly on another thread.
typedef struct rocprofiler_callback_tracing_kernel_dispatch_data_t {
    uint64_t size;
    rocprofiler_timestamp_t start_timestamp;
    rocprofiler_timestamp_t end_timestamp;
    rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_callback_tracing_kernel_dispatch_data_t;

// MEMORY_COPY: ENTER at submission, and EXIT with the times at completion, possibly on another
// thread. Host memory belongs to the CPU agent.
typedef struct rocprofiler_callback_tracing_memory_copy_data_t {
    uint64_t size;
    rocprofiler_timestamp_t start_timestamp;
    rocprofiler_timestamp_t end_timestamp;
    rocprofiler_agent_id_t dst_agent_id;
    rocprofiler_agent_id_t src_agent_id;
    uint64_t bytes;
    rocprofiler_address_t dst_address;
    rocprofiler_address_t src_address;
} rocprofiler_callback_tracing_memory_copy_data_t;

// MEMORY_ALLOCATION: ENTER and EXIT on the calling thread. An allocation has its address at EXIT.
// A free has only the address.
typedef struct rocprofiler_callback_tracing_memory_allocation_data_t {
    uint64_t size;
    rocprofiler_timestamp_t start_timestamp;
    rocprofiler_timestamp_t end_timestamp;
    rocprofiler_agent_id_t agent_id;
    rocprofiler_address_t address;
    uint64_t allocation_size;
} rocprofiler_callback_tracing_memory_allocation_data_t;

// SCRATCH_MEMORY: ENTER and EXIT on the thread that changes it. An allocation has its size at EXIT.
typedef struct rocprofiler_callback_tracing_scratch_memory_data_t {
    uint64_t size;
    rocprofiler_agent_id_t agent_id;
    rocprofiler_queue_id_t queue_id;
    rocprofiler_scratch_alloc_flag_t flags;
    uint32_t args_kind;  // hsa_amd_tool_event_kind_t: which member of args is set
    rocprofiler_scratch_memory_args_t args;
} rocprofiler_callback_tracing_scratch_memory_data_t;

// RUNTIME_INITIALIZATION: phase NONE, with no correlation id. The operation names the runtime.
typedef struct rocprofiler_callback_tracing_runtime_initialization_data_t {
    uint64_t size;
    uint64_t version;   // encoded like ROCPROFILER_VERSION
    uint64_t instance;  // tells apart copies of one runtime, from 0
} rocprofiler_callback_tracing_runtime_initialization_data_t;

// HIP_STREAM, with no correlation id. Streams count from 1, and the default stream is 0.
typedef struct rocprofiler_callback_tracing_hip_stream_data_t {
    uint64_t size;
    rocprofiler_stream_id_t stream_id;
    rocprofiler_address_t stream_value;  // the hipStream_t
} rocprofiler_callback_tracing_hip_stream_data_t;

// `*user_data` belongs to this context and operation: it starts at 0, and keeps its value from one
// phase to the next.
typedef void (*rocprofiler_callback_tracing_cb_t)(rocprofiler_callback_tracing_record_t record,
                                                  rocprofiler_user_data_t* user_data,
                                                  void* callback_data);

// The next three are visitors. They run on the calling thread, and return non-zero to stop.
typedef int (*rocprofiler_callback_tracing_kind_cb_t)(rocprofiler_callback_tracing_kind_t kind,
                                                      void* data);

typedef int (*rocprofiler_callback_tracing_kind_operation_cb_t)(
    rocprofiler_callback_tracing_kind_t kind, rocprofiler_tracing_operation_t operation,
    void* data);

// `arg_indirection_count` is the pointer depth of the argument's type, and `arg_dereference_count`
// how many levels were followed to make `arg_value_str`. That text is valid during the call.
typedef int (*rocprofiler_callback_tracing_operation_args_cb_t)(
    rocprofiler_callback_tracing_kind_t kind, rocprofiler_tracing_operation_t operation,
    uint32_t arg_number, const void* arg_value_addr, int32_t arg_indirection_count,
    const char* arg_type, const char* arg_name, const char* arg_value_str,
    int32_t arg_dereference_count, void* data);

// Sets the context's one callback for `kind`. An empty list of operations means all. Succeeds even
// if the kind's runtime is absent. Initialization only.
// CONTEXT_NOT_FOUND; SERVICE_ALREADY_CONFIGURED; KIND_NOT_FOUND; OPERATION_NOT_FOUND.
ROCPROFILER_API rocprofiler_status_t rocprofiler_configure_callback_tracing_service(
    rocprofiler_context_id_t context_id, rocprofiler_callback_tracing_kind_t kind,
    const rocprofiler_tracing_operation_t* operations, size_t operations_count,
    rocprofiler_callback_tracing_cb_t callback, void* callback_args);

// Gives a static name such as "KERNEL_DISPATCH". Either output may be null. KIND_NOT_FOUND.
ROCPROFILER_API rocprofiler_status_t rocprofiler_query_callback_tracing_kind_name(
    rocprofiler_callback_tracing_kind_t kind, const char** name, uint64_t* name_len);

// Gives a static name: a function's, or one such as "MEMORY_COPY_HOST_TO_DEVICE". Either output may
// be null. KIND_NOT_FOUND; INVALID_ARGUMENT for the kind NONE; OPERATION_NOT_FOUND.
ROCPROFILER_API rocprofiler_status_t rocprofiler_query_callback_tracing_kind_operation_name(
    rocprofiler_callback_tracing_kind_t kind, rocprofiler_tracing_operation_t operation,
    const char** name, uint64_t* name_len);

// Visits the kinds in ascending order, beginning with NONE.
ROCPROFILER_API rocprofiler_status_t rocprofiler_iterate_callback_tracing_kinds(
    rocprofiler_callback_tracing_kind_cb_t callback, void* data);

// Visits a kind's operations in ascending order. KIND_NOT_FOUND; INVALID_ARGUMENT for NONE.
ROCPROFILER_API rocprofiler_status_t rocprofiler_iterate_callback_tracing_kind_operations(
    rocprofiler_callback_tracing_kind_t kind,
    rocprofiler_callback_tracing_kind_operation_cb_t callback, void* data);

// Visits the arguments of a call in order, from the callback that received `record`. To print one,
// follows at most `max_dereference_count` pointers: at ENTER, outputs are not yet written.
// INVALID_ARGUMENT for the kind NONE; NOT_IMPLEMENTED for a kind without arguments.
ROCPROFILER_API rocprofiler_status_t rocprofiler_iterate_callback_tracing_kind_operation_args(
    rocprofiler_callback_tracing_record_t record,
    rocprofiler_callback_tracing_operation_args_cb_t callback, int32_t max_dereference_count,
    void* user_data);

ROCPROFILER_EXTERN_C_FINI
