find_package(GTest REQUIRED)
# Debian's pytest and pyopencl belong to its own Python, which need not be the first on the path.
find_program(TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

include_directories(${CMAKE_CURRENT_SOURCE_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)

add_executable(unit_tests
    unit/clocks_test.cpp unit/collector_test.cpp unit/export_test.cpp unit/fields_test.cpp
    unit/trace_test.cpp)
target_compile_options(unit_tests PRIVATE -O0 -g0)
target_link_libraries(unit_tests PRIVATE
    warpwave_offline warpwave_runtime_objects GTest::gmock_main ${ZSTD_LIBRARY})
target_compile_definitions(unit_tests PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
add_test(NAME unit COMMAND unit_tests)

add_executable(concurrency_tests
    unit/runtime_test.cpp unit/stream_test.cpp unit/turn_test.cpp
    unit/polled_stream_test.cpp ${PROJECT_SOURCE_DIR}/src/backends/opencl/polled_stream.cpp)
target_link_libraries(concurrency_tests PRIVATE warpwave_runtime_objects GTest::gmock_main)
target_compile_options(concurrency_tests PRIVATE -O0)
add_test(NAME unit_concurrency COMMAND concurrency_tests)

add_executable(catalogue_tests unit/catalogue_test.cpp unit/counter_language_test.cpp)
target_link_libraries(catalogue_tests PRIVATE warpwave_runtime_objects GTest::gmock_main)
target_compile_options(catalogue_tests PRIVATE -O0 -g0)
add_test(NAME unit_catalogue COMMAND catalogue_tests)

add_executable(counter_command_tests
    unit/counter_command_test.cpp unit/inspection_command_test.cpp
    ${PROJECT_SOURCE_DIR}/src/cli/plan/inspection_options.cpp
    ${PROJECT_SOURCE_DIR}/src/services/command/inspection_listing.cpp)
target_link_libraries(counter_command_tests PRIVATE
    warpwave_offline warpwave_runtime_objects GTest::gmock_main)
target_compile_options(counter_command_tests PRIVATE -O0 -g0)
target_compile_definitions(counter_command_tests PRIVATE
    TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
add_test(NAME unit_counter_command COMMAND counter_command_tests)

# They compile their own code objects. Those for a compiler that is missing are skipped.
find_program(TEST_CLANG NAMES clang clang-15 clang-14)
add_executable(symbols_tests unit/hot_spots_test.cpp unit/symbols_test.cpp)
target_link_libraries(symbols_tests PRIVATE
    warpwave_offline warpwave_runtime_objects GTest::gmock_main)
target_compile_options(symbols_tests PRIVATE -O0 -g0)
target_compile_definitions(symbols_tests PRIVATE
    TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data" HOST_COMPILER="${CMAKE_CXX_COMPILER}"
    CLANG="${TEST_CLANG}" NVCC="$<IF:$<BOOL:${WARPWAVE_HAS_CUDA}>,${CUDAToolkit_NVCC_EXECUTABLE},false>")
add_test(NAME unit_symbols COMMAND symbols_tests)

add_executable(thread_trace_tests unit/thread_trace_test.cpp)
target_link_libraries(thread_trace_tests PRIVATE warpwave_common GTest::gmock_main)
target_compile_options(thread_trace_tests PRIVATE -O0 -g0)
add_test(NAME unit_thread_trace COMMAND thread_trace_tests)

add_executable(slices_tests unit/in_order_test.cpp unit/slices_test.cpp)
target_link_libraries(slices_tests PRIVATE warpwave_offline GTest::gtest_main)
target_compile_options(slices_tests PRIVATE -O0 -g0)
add_test(NAME unit_slices COMMAND slices_tests)

add_executable(api_table_tests unit/api_arguments_test.cpp unit/api_names_test.cpp)
target_link_libraries(api_table_tests PRIVATE
    warpwave_sdk_tables warpwave_generated_sources GTest::gmock_main)
add_test(NAME unit_api_tables COMMAND api_table_tests)

foreach(kernel left right)
    add_library(${kernel}_kernel MODULE programs/kernel_image.cpp)
    target_compile_definitions(${kernel}_kernel PRIVATE ENTRY=_pocl_kernel_${kernel}_workgroup)
endforeach()
add_executable(ledger_tests
    unit/images_test.cpp ${PROJECT_SOURCE_DIR}/src/backends/opencl/images.cpp
    unit/sample_ledger_test.cpp ${PROJECT_SOURCE_DIR}/src/backends/opencl/sample_ledger.cpp)
add_dependencies(ledger_tests left_kernel right_kernel)
target_link_libraries(ledger_tests PRIVATE warpwave_common opencl_headers GTest::gtest_main)
target_compile_options(ledger_tests PRIVATE -O0 -g0)
add_test(NAME unit_sample_ledger COMMAND ledger_tests)

add_executable(without_perf programs/without_perf.cpp)
foreach(program opencl_hot opencl_life opencl_work simulated_work)
    add_executable(${program} programs/${program}.cpp)
    target_link_libraries(${program} PRIVATE opencl_headers OpenCL::OpenCL Threads::Threads)
endforeach()
add_executable(opencl_faults programs/opencl_faults.cpp)
target_link_libraries(opencl_faults PRIVATE
    rocprofiler-sdk-roctx opencl_headers OpenCL::OpenCL ${CMAKE_DL_LIBS})
add_executable(reload_loader programs/reload_loader.cpp)
target_link_libraries(reload_loader PRIVATE opencl_headers ${CMAKE_DL_LIBS})
add_executable(dump_work programs/dump_work.cpp)
target_link_libraries(dump_work PRIVATE warpwave_offline)
foreach(layer lying_layer other_tool)
    add_library(${layer} MODULE programs/${layer}.cpp)
    target_link_libraries(${layer} PRIVATE opencl_headers)
endforeach()
add_library(old_cupti MODULE programs/old_cupti.cpp)
add_library(agent_tool MODULE programs/agent_tool.cpp)
target_link_libraries(agent_tool PRIVATE rocprofiler-sdk warpwave_public_headers)
add_library(probe_tool MODULE programs/probe_tool.cpp)
target_link_libraries(probe_tool PRIVATE warpwave_public_headers ${CMAKE_DL_LIBS})
add_executable(tool_host programs/tool_host.cpp programs/probe_tool.cpp)
target_link_libraries(tool_host PRIVATE
    rocprofiler-sdk warpwave_public_headers opencl_headers OpenCL::OpenCL ${CMAKE_DL_LIBS})
add_executable(job_work programs/job_work.cpp)
target_link_libraries(job_work PRIVATE opencl_headers OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_options(job_work PRIVATE -O0)

add_subdirectory(fuzz)
add_subdirectory(tool_api)

include(markers.cmake)
# What runs under the thread sanitizer.
add_custom_target(concurrency_programs DEPENDS
    concurrency_tests tool_api_tests opencl_counting_tests opencl_life opencl_server
    warpwave-markers warpwave-opencl warpwave-openmp)

if(WARPWAVE_HAS_AMD)
    add_subdirectory(amd)
endif()

# In two parts, which begin first, so that no processor is left idle at the end.
set(e2e ${TEST_PYTHON} -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
set(on_opencl "test_opencl_ or test_oclgrind or test_tool_api")
add_test(NAME e2e COMMAND ${e2e} -k "not (${on_opencl})")
add_test(NAME e2e_opencl COMMAND ${e2e} -k "${on_opencl}")
set_tests_properties(e2e e2e_opencl PROPERTIES
    ENVIRONMENT WARPWAVE_BUILD=${PROJECT_BINARY_DIR} COST 1000)

if(WARPWAVE_HAS_CUDA)
    target_sources(unit_tests PRIVATE
        unit/activity_decoder_test.cpp unit/cubin_test.cpp unit/launch_table_test.cpp
        unit/memory_map_test.cpp unit/kernel_batch_test.cpp)
    target_link_libraries(unit_tests PRIVATE warpwave_cuda_core)
    if(WARPWAVE_HAS_CUDA_COUNTERS)
        target_sources(unit_tests PRIVATE unit/cuda_metrics_test.cpp unit/sass_decoder_test.cpp)
        target_link_libraries(unit_tests PRIVATE warpwave_public_headers)
        add_library(cupti_without_counters MODULE programs/cupti_without_counters.cpp)
        target_include_directories(cupti_without_counters PRIVATE ${PROJECT_SOURCE_DIR}/src)
        target_link_libraries(cupti_without_counters PRIVATE cuda_headers)
    endif()
    add_subdirectory(gpu)

    target_sources(api_table_tests PRIVATE
        unit/cuda_names_test.cpp ${PROJECT_SOURCE_DIR}/src/backends/cuda/functions.cpp)
    target_link_libraries(api_table_tests PRIVATE cuda_headers ${CUPTI_LIBRARY})
    add_test(NAME cuda_tables
        COMMAND ${TEST_PYTHON} -B ${PROJECT_SOURCE_DIR}/tools/extract_cuda_tables.py --check
                ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
    set_tests_properties(cuda_tables PROPERTIES SKIP_RETURN_CODE 77)
endif()
