add_custom_target(product)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})
# The build tree is laid out as the installed one. packaging/ gives each library its search path.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
add_compile_options(-fno-semantic-interposition -ffunction-sections ${PRODUCT_SANITIZER_OPTIONS})

# What the profiled program and the warpwave process have in common.
add_library(warpwave_common STATIC
    base/clock.cpp base/file.cpp base/kernel_names.cpp base/process.cpp base/spelling.cpp
    base/bare_name.cpp base/utf8.cpp base/yaml.cpp
    records/definitions.cpp records/events.cpp records/hooks.cpp records/own_origin.cpp
    records/orders.cpp records/ranks.cpp records/run_folder.cpp records/thread_trace.cpp
    records/thread_trace_writer.cpp
    stream/consumer.cpp stream/producer.cpp)
target_include_directories(warpwave_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(warpwave_common PUBLIC Threads::Threads ${CMAKE_DL_LIBS}
                      PRIVATE ${YAML_LIBRARY})

# The injected half.
add_library(warpwave_runtime_objects OBJECT
    runtime/allocation.cpp runtime/call.cpp runtime/code_objects.cpp runtime/live_control.cpp
    runtime/python_stack.cpp runtime/recording.cpp runtime/stacks.cpp
    runtime/collection_periods.cpp runtime/context.cpp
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
if(fmt_VERSION MATCHES "^9\\.")
    add_library(warpwave_fmt STATIC base/fmt_instances.cpp)
    target_include_directories(warpwave_fmt SYSTEM PUBLIC
        $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
else()
    add_library(warpwave_fmt INTERFACE)
    target_link_libraries(warpwave_fmt INTERFACE fmt::fmt-header-only)
endif()

add_library(warpwave_offline STATIC)
target_link_libraries(warpwave_offline PUBLIC warpwave_common warpwave_fmt
                      PRIVATE ${MD_LIBRARY} ${ZSTD_LIBRARY})
target_include_directories(warpwave_offline SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR})

add_library(warpwave_command STATIC)
target_link_libraries(warpwave_command PUBLIC warpwave_offline)

add_executable(warpwave main.cpp)
target_link_libraries(warpwave PRIVATE warpwave_command)
target_link_options(warpwave PRIVATE -static-libstdc++)
set_source_files_properties(cli/subcommands.cpp PROPERTIES
    COMPILE_DEFINITIONS WARPWAVE_VERSION="${PROJECT_VERSION}")
add_dependencies(product warpwave)

foreach(folder trace symbols collector analysis export options cli drop_in)
    add_subdirectory(${folder})
endforeach()

compile_together(warpwave_offline warpwave_json warpwave_command)
precompile_standard_headers(rocprofiler-sdk warpwave-opencl warpwave-cuda warpwave-amd)
if(WARPWAVE_SANITIZER)  # if it optimises them, GCC 12 finds array bounds that are not exceeded
    precompile_standard_headers(warpwave_runtime_objects)
endif()
