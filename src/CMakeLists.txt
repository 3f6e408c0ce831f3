add_custom_target(product)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})
add_compile_options(-fno-semantic-interposition -ffunction-sections)

# What the profiled program and the warpwave process have in common.
add_library(warpwave_common STATIC
    base/clock.cpp base/file.cpp base/kernel_names.cpp base/process.cpp base/spelling.cpp
    base/yaml.cpp
    records/definitions.cpp records/events.cpp records/hooks.cpp records/thread_trace.cpp
    records/thread_trace_writer.cpp
    stream/consumer.cpp stream/producer.cpp)
target_include_directories(warpwave_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(warpwave_common PUBLIC Threads::Threads ${CMAKE_DL_LIBS}
                      PRIVATE ${YAML_LIBRARY})

# The injected half.
add_library(warpwave_runtime_objects OBJECT
    runtime/allocation.cpp runtime/call.cpp runtime/code_objects.cpp runtime/context.cpp
    runtime/definitions.cpp runtime/range.cpp runtime/recorder.cpp runtime/retirement.cpp
    runtime/runtime.cpp runtime/scratch.cpp runtime/stored_code.cpp runtime/submission.cpp
    runtime/thread_state.cpp runtime/ticks.cpp runtime/tools.cpp runtime/watch.cpp)
target_link_libraries(warpwave_runtime_objects PUBLIC warpwave_common)
target_compile_options(warpwave_runtime_objects PRIVATE ${HOT_PATH_OPTIONS})

add_subdirectory(services/catalogue)
add_subdirectory(services/counting)
add_subdirectory(services/pc_sampling)
add_subdirectory(services/command)

add_library(warpwave-runtime SHARED)
target_link_libraries(warpwave-runtime PRIVATE warpwave_runtime_objects)
link_as_injected(warpwave-runtime runtime/exports.map)

add_subdirectory(sdk)
add_subdirectory(roctracer)
add_subdirectory(backends/markers)
add_subdirectory(backends/opencl)
add_subdirectory(backends/openmp)
if(WARPWAVE_HAS_OCLGRIND)
    add_subdirectory(backends/oclgrind)
endif()
if(WARPWAVE_HAS_AMD)
    add_subdirectory(backends/amd)
endif()
if(WARPWAVE_HAS_CUDA)
    add_subdirectory(backends/cuda)
endif()

# The offline half.
add_library(warpwave_offline STATIC
    trace/blocks.cpp trace/catalog.cpp trace/columns.cpp trace/instructions.cpp trace/reader.cpp
    trace/readings.cpp trace/stored_files.cpp trace/writer.cpp
    symbols/child.cpp symbols/disassembler.cpp symbols/dwarf_lines.cpp symbols/image.cpp
    symbols/nvdisasm.cpp symbols/object_resolver.cpp symbols/position.cpp symbols/resolve.cpp
    symbols/source_files.cpp
    collector/code_resolver.cpp collector/collector.cpp collector/environment.cpp
    collector/lister.cpp
    collector/output_paths.cpp collector/process_trace.cpp collector/program.cpp
    collector/repeated_input.cpp collector/signal_witness.cpp collector/tick_converter.cpp
    analysis/counters.cpp analysis/inspection.cpp analysis/merge.cpp analysis/merged_trace.cpp
    analysis/names.cpp analysis/profile.cpp
    export/annotated_source.cpp export/hot_tables.cpp export/inspection_csv.cpp
    export/inspection_summary.cpp export/thread_traces.cpp
    export/agent_csv.cpp export/counter_csv.cpp export/counter_summary.cpp export/csv.cpp
    export/csv_file.cpp export/listing.cpp export/statistics_csv.cpp
    export/summary.cpp export/summary_table.cpp export/text.cpp)
target_link_libraries(warpwave_offline PUBLIC warpwave_common fmt::fmt-header-only
                      PRIVATE ${MD_LIBRARY} ${ZSTD_LIBRARY})
target_include_directories(warpwave_offline SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR})

add_executable(warpwave
    cli/counted_runs.cpp cli/counter_options.cpp cli/device_check.cpp cli/inspection_options.cpp
    cli/list.cpp cli/main.cpp cli/missing_results.cpp cli/options.cpp
    cli/outputs.cpp cli/profile.cpp cli/summary.cpp cli/switches.cpp cli/tool_library.cpp)
target_link_libraries(warpwave PRIVATE warpwave_offline CLI11::CLI11)
target_link_options(warpwave PRIVATE -static-libstdc++)
set_source_files_properties(cli/options.cpp PROPERTIES
    COMPILE_DEFINITIONS WARPWAVE_VERSION="${PROJECT_VERSION}")
add_dependencies(product warpwave)
