add_library(warpwave-opencl MODULE
    backend.cpp command_buffers.cpp copies.cpp cpu_source.cpp devices.cpp extensions.cpp gate.cpp
    gatekeeper.cpp kernel_arguments.cpp kernels.cpp launches.cpp layer.cpp measurement.cpp
    memory.cpp pmu.cpp polled_stream.cpp programs.cpp queue.cpp queue_hooks.cpp replay_hazards.cpp
    replayer.cpp runs.cpp snapshot.cpp stragglers.cpp thread_context.cpp transfers.cpp
    unified_memory.cpp waits.cpp worker_meter.cpp workers.cpp)
target_sources(warpwave-opencl PRIVATE simulator.cpp simulator_calls.cpp simulator_counters.cpp)
set_source_files_properties(simulator.cpp PROPERTIES
    COMPILE_DEFINITIONS OCLGRIND_SONAME="${OCLGRIND_SONAME}")
# It has a wrapper for every function, and a simulator is slow anyway.
set_source_files_properties(simulator_calls.cpp PROPERTIES
    COMPILE_OPTIONS -Os SKIP_PRECOMPILE_HEADERS ON)
target_sources(warpwave-opencl PRIVATE
    images.cpp perf_tap.cpp sample_delivery.cpp sample_ledger.cpp sampled_pool.cpp sampling.cpp
    source_lines.cpp timer_tap.cpp)
target_link_libraries(warpwave-opencl PRIVATE
    warpwave-runtime warpwave_common warpwave_generated_sources opencl_headers)
link_as_injected(warpwave-opencl exports.map)

add_library(opencl_loader_stand_in SHARED loader_stand_in.cpp)
target_link_libraries(opencl_loader_stand_in PRIVATE
    warpwave_common warpwave_generated_sources opencl_headers)
set_target_properties(opencl_loader_stand_in PROPERTIES
    OUTPUT_NAME OpenCL SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/opencl-loader)
link_as_injected(opencl_loader_stand_in loader_stand_in.map)
target_compile_options(warpwave-opencl PRIVATE ${HOT_PATH_OPTIONS})
