# What counters need of a ROCm installation, for ROCM_PATH: a double of aqlprofile, and definitions.
set(prefix ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/amd/rocm)
configure_file(counter_defs.yaml ${prefix}/share/rocprofiler-sdk/counter_defs.yaml COPYONLY)

add_library(aqlprofile_double SHARED aqlprofile.cpp)
target_include_directories(aqlprofile_double SYSTEM PRIVATE ${TEST_HSA_INCLUDE_DIR})
target_compile_options(aqlprofile_double PRIVATE -O0 -g0)
set_target_properties(aqlprofile_double PROPERTIES
    OUTPUT_NAME hsa-amd-aqlprofile64 SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${prefix}/lib
    CXX_VISIBILITY_PRESET default)
add_dependencies(kfd_stand_in aqlprofile_double)
