// How a tool is found, initialized and finalized.
//
// A tool defines rocprofiler_configure(). When the first runtime starts, the library calls that
// function of every tool, then every tool's initialize function, on the thread that started the
// runtime.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

// Identifies a tool. The object passed to rocprofiler_configure() lives until that tool is
// finalized.
typedef struct rocprofiler_client_id_t {
    size_t size;
    const char* name;       // null until the tool sets it, to a string that outlives the tool
    const uint32_t handle;  // never 0
} rocprofiler_client_id_t;

// Finalizes the tool before the program ends. Calling it again, or from the tool's own finalize
// function, does nothing.
typedef void (*rocprofiler_client_finalize_t)(rocprofiler_client_id_t client_id);

// Where a tool creates its contexts and buffers and configures their services. The result is
// ignored: finalize runs in any case.
typedef int (*rocprofiler_tool_initialize_t)(rocprofiler_client_finalize_t finalize_func,
                                             void* tool_data);

// Runs once, after the tool's contexts have stopped and the work in flight has been reported.
// Buffers are not flushed for the tool: flush them here.
typedef void (*rocprofiler_tool_finalize_t)(void* tool_data);

// The library copies this. Either function may be null.
typedef struct rocprofiler_tool_configure_result_t {
    size_t size;  // sizeof(rocprofiler_tool_configure_result_t)
    rocprofiler_tool_initialize_t initialize;
    rocprofiler_tool_finalize_t finalize;
    void* tool_data;  // passed to both functions
} rocprofiler_tool_configure_result_t;

// Both set `status` to 0 (not begun), -1 (in progress) or 1 (done).
ROCPROFILER_API rocprofiler_status_t rocprofiler_is_initialized(int* status);
ROCPROFILER_API rocprofiler_status_t rocprofiler_is_finalized(int* status);

// Defined by the tool, not by the library. Return null to decline.
//
// `version` is encoded like ROCPROFILER_VERSION. `priority` is the tool's position, from 0, in this
// order: the function given to rocprofiler_force_configure(), the libraries in ROCP_TOOL_LIBRARIES,
// the globally visible definition, and those of other loaded objects.
ROCPROFILER_PUBLIC_API rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t version, const char* runtime_version, uint32_t priority,
    rocprofiler_client_id_t* client_id);

typedef rocprofiler_tool_configure_result_t* (*rocprofiler_configure_func_t)(
    uint32_t version, const char* runtime_version, uint32_t priority,
    rocprofiler_client_id_t* client_id);

// Makes a tool of `configure_func` and initializes it before returning, whether or not a runtime
// has started. CONFIGURATION_LOCKED if it is a tool already or tools are being initialized;
// FINALIZED.
ROCPROFILER_API rocprofiler_status_t
rocprofiler_force_configure(rocprofiler_configure_func_t configure_func);

ROCPROFILER_EXTERN_C_FINI
