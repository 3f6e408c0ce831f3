# The parts that need no GPU, and are tested without one.
add_library(warpwave_cuda_core OBJECT
    activity_decoder.cpp claim.cpp cubin.cpp cupti.cpp functions.cpp launch_table.cpp
    memory_map.cpp)
target_link_libraries(warpwave_cuda_core PUBLIC warpwave_common cuda_headers)
target_compile_definitions(warpwave_cuda_core PRIVATE
    WARPWAVE_CUDA_ROOT="${CUDAToolkit_BIN_DIR}/..")

add_library(warpwave-cuda MODULE
    activity_buffers.cpp allocations.cpp callbacks.cpp descriptions.cpp devices.cpp driver_call.cpp
    injection.cpp modules.cpp)
target_sources(warpwave-cuda PRIVATE
    contexts.cpp counting_device.cpp kernel_call.cpp kernel_tracing.cpp module_unload.cpp
    passage.cpp inspection.cpp pc_sampler.cpp range_profiler.cpp replay_batch.cpp sampled_batch.cpp
    snapshot.cpp snapshot_storage.cpp stopwatch.cpp)
set_source_files_properties(range_profiler.cpp PROPERTIES
    COMPILE_DEFINITIONS HAS_RANGE_PROFILER=$<BOOL:${WARPWAVE_HAS_CUDA_COUNTERS}>)
target_link_libraries(warpwave-cuda PRIVATE warpwave-runtime warpwave_cuda_core)
target_compile_options(warpwave-cuda PRIVATE ${HOT_PATH_OPTIONS})
target_compile_options(warpwave_cuda_core PRIVATE ${HOT_PATH_OPTIONS})
link_as_injected(warpwave-cuda exports.map)

if(WARPWAVE_HAS_CUDA_COUNTERS)
    target_sources(warpwave_cuda_core PRIVATE
        chip_metrics.cpp metric_set.cpp profiler.cpp sass_decoder.cpp)
    target_link_libraries(warpwave_cuda_core PRIVATE warpwave_public_headers)
    target_sources(warpwave-cuda PRIVATE
        counter_source.cpp instruction_counter.cpp machine_lock.cpp pc_collector.cpp pm_session.cpp
        sampler.cpp)
else()
    target_sources(warpwave-cuda PRIVATE without_counters.cpp)
endif()
