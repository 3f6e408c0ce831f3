// Lets a tool replace the functions in a runtime's dispatch table. ROCTx's are in
// <rocprofiler-sdk-roctx/api_trace.h>; the others are those of AMD's runtimes and libraries.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

// Receives a table when its runtime starts, and may overwrite its entries. Tracing is in place by
// then, so the tool's functions run outside it. `lib_version` is encoded like ROCPROFILER_VERSION.
typedef void (*rocprofiler_intercept_library_cb_t)(rocprofiler_intercept_table_t type,
                                                   uint64_t lib_version, uint64_t lib_instance,
                                                   void** tables, uint64_t num_tables,
                                                   void* user_data);

// The name is static, and either output may be null. KIND_NOT_FOUND.
ROCPROFILER_API rocprofiler_status_t rocprofiler_query_intercept_table_name(
    rocprofiler_intercept_table_t kind, const char** name, uint64_t* name_len);

// `libs` is a mask of rocprofiler_intercept_table_t. Callbacks run in the order of registration.
// Call it from rocprofiler_configure() or initialize: CONFIGURATION_LOCKED after initialization.
ROCPROFILER_API rocprofiler_status_t rocprofiler_at_intercept_table_registration(
    rocprofiler_intercept_library_cb_t callback, int libs, void* data);

ROCPROFILER_EXTERN_C_FINI
