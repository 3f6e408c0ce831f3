# Black-box tests of the tool API. tests/e2e/test_tool_api.py runs each in a process of its own.
add_executable(tool_api_tests
    listener.cpp tool.cpp
    agents_test.cpp buffers_test.cpp calls_test.cpp code_objects_test.cpp correlation_test.cpp
    dispatches_test.cpp finalization_test.cpp initialization_test.cpp memory_test.cpp
    statuses_test.cpp threads_test.cpp unruly_tools_test.cpp)
target_compile_options(tool_api_tests PRIVATE -O0 -g0)  # optimising them takes longer than running
target_link_libraries(tool_api_tests PRIVATE
    rocprofiler-sdk warpwave_public_headers opencl_headers OpenCL::OpenCL GTest::gtest_main)
