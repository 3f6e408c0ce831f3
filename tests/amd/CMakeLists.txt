# Tests on AMD's own HIP and ROCr, which run on the stand-in for the kernel driver in driver/.
find_program(HIPCC hipcc)
find_path(TEST_HIP_INCLUDE_DIR hip/hip_runtime_api.h)
find_path(TEST_HSA_INCLUDE_DIR hsa/amd_hsa_queue.h)
find_path(DRM_INCLUDE_DIR libdrm/amdgpu.h)
find_library(TEST_HIP_LIBRARY amdhip64)
find_library(TEST_HSA_LIBRARY hsa-runtime64)
if(NOT (HIPCC AND TEST_HIP_INCLUDE_DIR AND TEST_HSA_INCLUDE_DIR AND DRM_INCLUDE_DIR
        AND TEST_HIP_LIBRARY AND TEST_HSA_LIBRARY))
    message(NOTICE "Left out: the tests on AMD's runtimes. "
                   "They need hipcc, libamdhip64-dev, libhsa-runtime-dev and libdrm-dev.")
    return()
endif()

add_subdirectory(driver)
add_subdirectory(rocm)
include(programs.cmake)

set(code_object ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/amd/kernels.hsaco)
compile_hip(${code_object} programs/code_object.hip --cuda-device-only --no-gpu-bundle-output)
add_custom_target(amd_code_object DEPENDS ${code_object})

add_hip_program(hip_library SHARED SOURCES programs/hip_library.hip)
add_hip_program(hip_work SOURCES programs/hip_work.hip LIBRARIES hip_library_@RUNTIME@)
add_hip_program(hip_life SOURCES programs/hip_life.hip LIBRARIES rocprofiler-sdk-roctx)
add_hip_program(hip_server SOURCES programs/hip_server.hip LIBRARIES rocprofiler-sdk-roctx)
add_hip_program(hip_per_thread SOURCES programs/hip_per_thread.hip
    HIP_FLAGS -fgpu-default-stream=per-thread)
add_hip_program(hip_loader SOURCES programs/hip_loader.cpp)
add_hip_program(hsa_work SOURCES programs/hsa_work.cpp)
foreach(program hip_loader hip_work hsa_work)
    foreach(runtime IN LISTS AMD_RUNTIMES)
        add_dependencies(${program}_${runtime} amd_code_object)
    endforeach()
endforeach()
add_dependencies(hip_loader hip_library)
add_hip_program(hip_sampled SOURCES programs/hip_sampled.hip HIP_FLAGS -g)
add_library(other_amd_tool MODULE programs/other_amd_tool.cpp)
target_link_libraries(other_amd_tool PRIVATE hip_headers ${CMAKE_DL_LIBS})

foreach(subject stand_in hip_work hip_life hsa_work flags example_tools counters exports live
                answers)
    add_amd_test(amd_${subject} test_${subject}.py)
endforeach()

add_hip_program(list_agents SOURCES programs/list_agents.cpp
                LIBRARIES rocprofiler-sdk warpwave_public_headers)
add_library(deny_files MODULE programs/deny_files.cpp)
target_link_libraries(deny_files PRIVATE ${CMAKE_DL_LIBS})
add_amd_test(amd_tables test_tables.py)
add_amd_test(amd_agents test_agents.py)

add_executable(amd_sample_tests ${PROJECT_SOURCE_DIR}/tests/unit/amd_samples_test.cpp
    ${PROJECT_SOURCE_DIR}/src/backends/amd/sample_parser.cpp
    ${PROJECT_SOURCE_DIR}/src/backends/amd/sampled_runs.cpp)
target_link_libraries(amd_sample_tests PRIVATE
    warpwave_common warpwave_public_headers GTest::gtest_main)
target_compile_options(amd_sample_tests PRIVATE -O0 -g0)
add_test(NAME unit_amd_samples COMMAND amd_sample_tests)

add_subdirectory(handshake)
add_amd_test(amd_handshake test_handshake.py)
include(roctracer.cmake)
include(tool_api.cmake)
