# Tools to copy from. This folder also builds by itself, against an installed warpwave:
#     cmake -S examples -B tools -DCMAKE_PREFIX_PATH="$(warpwave --print-prefix)"
cmake_minimum_required(VERSION 3.20)
project(warpwave_examples LANGUAGES C CXX)

if(TARGET rocprofiler-sdk)
    add_library(rocprofiler-sdk::rocprofiler-sdk ALIAS rocprofiler-sdk)
else()
    find_package(rocprofiler-sdk 1.0 REQUIRED)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(source call_log.c kernel_census.cpp work_log.c count_by_callback.cpp count_to_buffer.cpp
               sample_device.cpp sample_device_async.cpp try_counters.cpp hot_instructions.cpp
               trace_lines.cpp)
    cmake_path(GET source STEM tool)
    add_library(${tool} MODULE ${source})
    target_link_libraries(${tool} PRIVATE rocprofiler-sdk::rocprofiler-sdk)
endforeach()
