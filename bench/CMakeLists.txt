include_directories(${PROJECT_SOURCE_DIR}/tests)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(storm storm.cpp)
target_link_libraries(storm PRIVATE warpwave_common opencl_headers OpenCL::OpenCL)

add_library(buffer_tool MODULE buffer_tool.cpp)
target_link_libraries(buffer_tool PRIVATE rocprofiler-sdk)

add_executable(make_trace make_trace.cpp)
target_link_libraries(make_trace PRIVATE warpwave_offline)
