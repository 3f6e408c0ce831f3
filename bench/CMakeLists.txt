add_executable(storm storm.cpp)
target_include_directories(storm PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(storm PRIVATE warpwave_common opencl_headers OpenCL::OpenCL)
set_target_properties(storm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
