# Tools to copy from. They need only the public headers, the library and the headers beside them.
enable_language(C)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(source call_log.c kernel_census.cpp work_log.c count_by_callback.cpp count_to_buffer.cpp
               sample_device.cpp sample_device_async.cpp try_counters.cpp hot_instructions.cpp
               trace_lines.cpp)
    cmake_path(GET source STEM tool)
    add_library(${tool} MODULE ${source})
    target_link_libraries(${tool} PRIVATE rocprofiler-sdk warpwave_public_headers)
endforeach()
