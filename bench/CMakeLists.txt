include_directories(${PROJECT_SOURCE_DIR}/tests)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(storm storm.cpp)
target_link_libraries(storm PRIVATE warpwave_common opencl_headers OpenCL::OpenCL)

find_library(LTTNG_UST_LIBRARY lttng-ust)
if(LTTNG_UST_LIBRARY)
    add_executable(lttng_storm storm.cpp)
    target_compile_definitions(lttng_storm PRIVATE WITH_LTTNG)
    target_include_directories(lttng_storm PRIVATE .)
    target_link_libraries(lttng_storm PRIVATE
        warpwave_common opencl_headers OpenCL::OpenCL ${LTTNG_UST_LIBRARY})
endif()

add_library(buffer_tool MODULE buffer_tool.cpp)
target_link_libraries(buffer_tool PRIVATE rocprofiler-sdk)

add_executable(make_trace make_trace.cpp)
target_link_libraries(make_trace PRIVATE warpwave_offline)

if(WARPWAVE_HAS_CUDA)
    add_executable(cuda_storm cuda_storm.cu)
    set_target_properties(cuda_storm PROPERTIES COMPILE_OPTIONS -O2)  # in place of our warnings
    add_library(cupti_probe MODULE cupti_probe.cpp)
    target_link_libraries(cupti_probe PRIVATE cuda_headers ${CUPTI_LIBRARY})
endif()
