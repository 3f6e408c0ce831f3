# Tools to copy from. Each is one file, and needs only the public headers and the library.
enable_language(C)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(source call_log.c kernel_census.cpp work_log.c)
    cmake_path(GET source STEM tool)
    add_library(${tool} MODULE ${source})
    target_link_libraries(${tool} PRIVATE rocprofiler-sdk warpwave_public_headers)
endforeach()
