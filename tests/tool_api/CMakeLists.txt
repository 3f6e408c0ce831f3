# Black-box tests of the tool API. Each needs a process of its own, which pytest gives it.
add_compile_options(-O0 -g0)  # optimising them takes longer than running

# The cases that every runtime must pass. They are compiled once, and linked with each runtime's
# workload.
add_library(tool_api_support STATIC
    listener.cpp payloads.cpp tool.cpp waits.cpp counting/counting.cpp sampling/sampling.cpp)
target_link_libraries(tool_api_support PUBLIC
    rocprofiler-sdk warpwave_public_headers GTest::gtest_main)

add_library(tool_api_cases OBJECT
    agents_test.cpp buffers_test.cpp calls_test.cpp code_objects_test.cpp correlation_test.cpp
    dispatches_test.cpp finalization_test.cpp initialization_test.cpp memory_test.cpp
    statuses_test.cpp stress_test.cpp threads_test.cpp unruly_tools_test.cpp)
target_link_libraries(tool_api_cases PUBLIC tool_api_support)

add_library(counting_cases OBJECT
    counting/device_test.cpp counting/dispatch_test.cpp counting/replay_test.cpp
    counting/serialization_test.cpp counting/stop_test.cpp counting/streams_test.cpp
    counting/catalogue_test.cpp)
target_link_libraries(counting_cases PUBLIC tool_api_support)

compile_together(tool_api_cases counting_cases)

add_library(sampling_cases OBJECT sampling/sampling_test.cpp)
target_link_libraries(sampling_cases PUBLIC tool_api_support)

add_executable(tool_api_tests
    opencl/workload.cpp opencl/calls_test.cpp opencl/commands_test.cpp opencl/programs_test.cpp)
target_link_libraries(tool_api_tests PRIVATE tool_api_cases opencl_headers OpenCL::OpenCL)

add_executable(opencl_counting_tests
    opencl/workload.cpp opencl/counted_workload.cpp opencl/counters_test.cpp opencl/gates_test.cpp
    opencl/replay_test.cpp)
target_link_libraries(opencl_counting_tests PRIVATE
    counting_cases opencl_headers OpenCL::OpenCL ${CMAKE_DL_LIBS})

add_executable(opencl_sampling_tests opencl/workload.cpp opencl/sampling_test.cpp)
target_link_libraries(opencl_sampling_tests PRIVATE sampling_cases opencl_headers OpenCL::OpenCL)

if(WARPWAVE_HAS_OCLGRIND AND OCLGRIND_ICD)
    add_executable(oclgrind_tests opencl/workload.cpp
        oclgrind/contents_test.cpp oclgrind/thread_trace_test.cpp oclgrind/tracing.cpp)
    target_link_libraries(oclgrind_tests PRIVATE
        tool_api_support GTest::gmock opencl_headers OpenCL::OpenCL)
    file(CONFIGURE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/oclgrind_vendors/oclgrind.icd
         CONTENT "${OCLGRIND_ICD}\n")
endif()
