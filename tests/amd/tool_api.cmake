# The tests of the tool API on HIP: the cases of every runtime, and those that only AMD has.
block()
    set(folder ${PROJECT_SOURCE_DIR}/tests/tool_api/amd)
    set(sources
        counted_workload.cpp handles.cpp workload.cpp
        code_objects_test.cpp counters_test.cpp hip_calls_test.cpp hsa_calls_test.cpp
        queues_test.cpp start_test.cpp work_test.cpp)
    list(TRANSFORM sources PREPEND ${folder}/)
    add_hip_program(tool_api_hip_tests SOURCES ${sources} LIBRARIES tool_api_cases counting_cases)
    target_compile_options(tool_api_hip_tests_objects PRIVATE -O0 -g0)

    set(sources handles.cpp workload.cpp sampled_workload.cpp sampling_test.cpp)
    list(TRANSFORM sources PREPEND ${folder}/)
    add_hip_program(tool_api_sampling_tests SOURCES ${sources} LIBRARIES sampling_cases)
    target_compile_options(tool_api_sampling_tests_objects PRIVATE -O0 -g0)

    add_hip_program(tool_api_kernels SHARED SOURCES ${folder}/kernel_library.hip)

    set(outputs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/amd)
    add_library(discovered_tool MODULE ${folder}/discovered_tool.cpp)
    target_link_libraries(discovered_tool PRIVATE warpwave_public_headers)
    set_target_properties(discovered_tool PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${outputs})

    set(device_only --genco --no-gpu-bundle-output)
    compile_hip(${outputs}/program.co ${folder}/program.hip ${device_only})
    compile_hip(${outputs}/counted.co ${folder}/counted_program.hip ${device_only})
    foreach(name first second)
        compile_hip(${outputs}/${name}.co ${folder}/further_program.hip
                    ${device_only} -DKERNEL_NAME=${name})
    endforeach()
    add_custom_target(tool_api_code_objects ALL
        DEPENDS ${outputs}/program.co ${outputs}/first.co ${outputs}/second.co
                ${outputs}/counted.co)
    add_dependencies(tool_api_hip_tests
        amd_code_object discovered_tool tool_api_code_objects tool_api_kernels warpwave-amd
        warpwave-opencl)
    add_dependencies(tool_api_sampling_tests amd_code_object tool_api_code_objects warpwave-amd)
endblock()

add_amd_test(amd_tool_api test_tool_api_on_hip.py)
add_amd_test(amd_sampling test_sampling.py)
