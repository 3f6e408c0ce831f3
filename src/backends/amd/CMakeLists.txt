add_library(warpwave-amd MODULE
    agents.cpp allocations.cpp code_objects.cpp completions.cpp copies.cpp copy_hooks.cpp
    dispatch.cpp executable.cpp functions.cpp hip_binding.cpp host_functions.cpp hsa_layouts.cpp
    hsa_tables.cpp library_tables.cpp loaded_object.cpp module.cpp node_description.cpp
    opencl_caller.cpp queue.cpp queue_hooks.cpp ring_room.cpp scratch.cpp signals.cpp streams.cpp
    topology.cpp topology_files.cpp traced_call.cpp visibility.cpp wrappers.cpp
    # Counters and replay.
    aqlprofile.cpp counter_packets.cpp counter_source.cpp device_memory.cpp held_runs.cpp
    host_buffer.cpp installation.cpp meter.cpp own_queue.cpp profiler_lock.cpp program_waits.cpp
    replayer.cpp
    # PC sampling.
    rocr_sampling.cpp sample_parser.cpp sample_sorter.cpp sampled_runs.cpp sampler.cpp
    sampling_source.cpp)
target_include_directories(warpwave-amd SYSTEM PRIVATE ${HSA_INCLUDE_DIR})
target_link_libraries(warpwave-amd PRIVATE
    warpwave-runtime warpwave_common warpwave_public_headers warpwave_generated_sources)
target_compile_options(warpwave-amd PRIVATE ${HOT_PATH_OPTIONS})
link_as_injected(warpwave-amd exports.map)

# Whatever links it gets HIP traced, although it calls nothing in it.
add_library(warpwave-hip-watch SHARED hip_watch.cpp)
target_link_libraries(warpwave-hip-watch PRIVATE ${CMAKE_DL_LIBS})
target_link_options(warpwave-hip-watch INTERFACE
    LINKER:--push-state,--no-as-needed,$<TARGET_FILE:warpwave-hip-watch>,--pop-state)
link_as_injected(warpwave-hip-watch hip_watch.map)
# Its code runs before that of any other library, and so before a sanitizer has started.
set_source_files_properties(hip_watch.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
