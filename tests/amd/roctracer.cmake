add_hip_program(roctracer_tool
    SOURCES programs/roctracer_calls.cpp programs/roctracer_errors.cpp programs/roctracer_pools.cpp
            programs/roctracer_work.hip
    LIBRARIES roctracer64 roctx64 warpwave_public_headers)
target_include_directories(roctracer_tool_objects PRIVATE ${PROJECT_SOURCE_DIR}/tests)
add_dependencies(roctracer_tool amd_code_object)
add_hip_program(roctracer_loader
    SOURCES programs/roctracer_loader.hip LIBRARIES warpwave_public_headers)
add_hip_program(roctracer_golden
    SOURCES programs/roctracer_golden.hip LIBRARIES roctracer64 warpwave_public_headers)
add_hip_program(roctracer_golden_hip_first
    SOURCES programs/roctracer_golden.hip
    LIBRARIES $<TARGET_PROPERTY:amd_runtime_@RUNTIME@,INTERFACE_LINK_LIBRARIES> roctracer64
              warpwave_public_headers)

add_amd_test(amd_golden test_golden.py)
add_amd_test(amd_roctracer test_roctracer.py)
