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
include(programs.cmake)

add_hip_program(hip_work SOURCES programs/hip_work.hip)

add_amd_test(amd_stand_in test_stand_in.py)
