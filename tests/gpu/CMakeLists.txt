# The programs behind tests/gpu/run. They are built without a GPU, and can be copied to one.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")  # nvcc knows none of our warning flags

add_executable(cuda_work programs/cuda_work.cu)
add_executable(capture_activity programs/capture_activity.cu)
target_link_libraries(capture_activity PRIVATE cuda_headers ${CUPTI_LIBRARY})
add_library(count_kernels MODULE programs/count_kernels.cpp)
target_link_libraries(count_kernels PRIVATE cuda_headers ${CUPTI_LIBRARY})
add_executable(cuda_tool programs/cuda_tool.cu)
target_link_libraries(cuda_tool PRIVATE rocprofiler-sdk warpwave_public_headers CUDA::cuda_driver)
add_executable(cuda_markers programs/cuda_markers.cu)
target_link_libraries(cuda_markers PRIVATE rocprofiler-sdk-roctx ${CMAKE_DL_LIBS})
add_executable(cuda_server programs/cuda_server.cu)
target_link_libraries(cuda_server PRIVATE rocprofiler-sdk-roctx)
add_executable(cuda_faults programs/cuda_faults.cu)
target_compile_options(cuda_faults PRIVATE -O2 -g)
target_link_libraries(cuda_faults PRIVATE rocprofiler-sdk-roctx CUDA::cuda_driver)
add_executable(cuda_counted programs/cuda_counted.cu)
target_link_libraries(cuda_counted PRIVATE rocprofiler-sdk-roctx CUDA::cuda_driver)

add_executable(cuda_batches programs/cuda_batches.cu)
target_link_libraries(cuda_batches PRIVATE CUDA::cuda_driver)

add_executable(counting_cuda_tests ../tool_api/cuda/workload.cpp ../tool_api/cuda/kernels.cu)
target_link_libraries(counting_cuda_tests PRIVATE counting_cases cuda_headers)
add_executable(cuda_sampling programs/cuda_sampling.cu)
target_link_libraries(cuda_sampling PRIVATE rocprofiler-sdk warpwave_public_headers CUDA::cuda_driver)

add_executable(cuda_hot programs/cuda_hot.cu)
target_compile_options(cuda_hot PRIVATE -lineinfo)
target_link_libraries(cuda_hot PRIVATE rocprofiler-sdk-roctx CUDA::cuda_driver)
add_executable(sampling_cuda_tests
    ../tool_api/cuda/sampled_workload.cpp ../tool_api/cuda/workload.cpp ../tool_api/cuda/kernels.cu)
target_link_libraries(sampling_cuda_tests PRIVATE sampling_cases cuda_headers CUDA::cuda_driver)
