add_library(rocprofiler-sdk SHARED
    agents.cpp buffer.cpp call_tracing.cpp discovery.cpp exit.cpp external_ids.cpp finalization.cpp
    gate.cpp handshake.cpp initialization.cpp intercept_tables.cpp library.cpp
    opencl_check.cpp openmp.cpp payloads.cpp queries.cpp record_store.cpp services.cpp threads.cpp
    tool_context.cpp tracing.cpp worker.cpp)
target_sources(rocprofiler-sdk PRIVATE
    counter_configs.cpp counter_records.cpp counters.cpp device_counting.cpp device_run.cpp
    dispatch_counting.cpp kernel_replay.cpp pc_sampling.cpp refusals.cpp thread_trace.cpp
    tool_counting.cpp trace_decoder.cpp trace_events.cpp trace_waves.cpp)
target_link_libraries(rocprofiler-sdk
    PUBLIC warpwave_public_headers PRIVATE warpwave-runtime warpwave_sdk_tables warpwave_common)
if(WARPWAVE_HAS_AMD)
    target_link_libraries(rocprofiler-sdk PRIVATE warpwave-hip-watch)
endif()
set_target_properties(rocprofiler-sdk PROPERTIES
    SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
link_as_injected(rocprofiler-sdk exports.map)
target_compile_options(rocprofiler-sdk PRIVATE ${HOT_PATH_OPTIONS})
