// What warpwave adds to thread trace: work-items' ids, memory accesses, and the text and source
// line of each instruction. The decoder's records have no place for these, and never carry them.
#pragma once

#include <rocprofiler-sdk/fwd.h>

#include <stdint.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum warpwave_thread_trace_event_kind_t {
    WARPWAVE_THREAD_TRACE_INSTRUCTION = 0,  // its accesses or its barrier follow
    WARPWAVE_THREAD_TRACE_LOAD = 1,
    WARPWAVE_THREAD_TRACE_STORE = 2,
    WARPWAVE_THREAD_TRACE_ATOMIC = 3,
    WARPWAVE_THREAD_TRACE_BARRIER = 4,    // the work-item waits for its group
    WARPWAVE_THREAD_TRACE_DATA_LOST = 5,  // the trace is cut off or damaged here; no field is set
} warpwave_thread_trace_event_kind_t;

typedef enum warpwave_address_space_t {
    WARPWAVE_ADDRESS_SPACE_PRIVATE = 0,
    WARPWAVE_ADDRESS_SPACE_GLOBAL = 1,
    WARPWAVE_ADDRESS_SPACE_CONSTANT = 2,
    WARPWAVE_ADDRESS_SPACE_LOCAL = 3,
} warpwave_address_space_t;

// As the counters named so: docs/thread-trace.md says what is in each.
typedef enum warpwave_instruction_class_t {
    WARPWAVE_INSTRUCTION_CLASS_OTHER = 0,
    WARPWAVE_INSTRUCTION_CLASS_INTEGER = 1,
    WARPWAVE_INSTRUCTION_CLASS_FLOAT = 2,
    WARPWAVE_INSTRUCTION_CLASS_MEMORY = 3,
    WARPWAVE_INSTRUCTION_CLASS_BRANCH = 4,
    WARPWAVE_INSTRUCTION_CLASS_CALL = 5,
} warpwave_instruction_class_t;

// The texts lie in the trace's data, and are never null.
typedef struct warpwave_thread_trace_event_t {
    uint64_t size;  // of this struct
    warpwave_thread_trace_event_kind_t kind;

    // 1 for an access of async_work_group_copy(), which has no work-item and no instruction.
    uint32_t is_by_group;

    uint64_t dispatch_id;
    uint64_t code_object_id;
    const char* kernel_name;
    uint64_t group_id[3];
    uint64_t global_id[3];
    uint64_t local_id[3];

    struct {
        uint64_t offset;  // its index in the code object
        const char* text;
        const char* function;
        const char* file;  // empty, and the line 0, if it belongs to no line
        uint32_t line;
        warpwave_instruction_class_t category;
    } instruction;

    // Of a load, a store or an atomic operation.
    struct {
        uint64_t address;
        uint64_t size;
        warpwave_address_space_t space;
    } access;
} warpwave_thread_trace_event_t;

// The event is valid until it returns. Anything but 0 ends the reading.
typedef int (*warpwave_thread_trace_callback_t)(const warpwave_thread_trace_event_t* event,
                                                void* userdata);

// Calls back, on this thread, for each event of a raw trace in the order of the simulation. It
// needs no decoder and no tool. Gives AGENT_ARCH_NOT_SUPPORTED if the data is not such a trace.
ROCPROFILER_API rocprofiler_status_t warpwave_thread_trace_read(
    const void* data, uint64_t size, warpwave_thread_trace_callback_t callback, void* userdata);

ROCPROFILER_EXTERN_C_FINI
