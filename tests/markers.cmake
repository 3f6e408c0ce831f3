# The programs behind the tests of markers, Kokkos and OpenMP.
foreach(program counted_work marker_work opencl_server)
    add_executable(${program} programs/${program}.cpp)
    target_link_libraries(${program} PRIVATE
        rocprofiler-sdk-roctx opencl_headers OpenCL::OpenCL Threads::Threads)
endforeach()
target_compile_options(counted_work PRIVATE -O0)

add_library(host_event_tool MODULE programs/host_event_tool.cpp)
target_link_libraries(host_event_tool PRIVATE rocprofiler-sdk)

if(WARPWAVE_HAS_CUDA)
    add_executable(nvtx_work programs/nvtx_work.cpp)
    target_link_libraries(nvtx_work PRIVATE cuda_headers ${CMAKE_DL_LIBS})
    add_library(other_nvtx_tool MODULE programs/other_nvtx_tool.cpp)
    target_link_libraries(other_nvtx_tool PRIVATE cuda_headers)
endif()

# GCC's own runtime has no OMPT, and LLVM's runs the code of either compiler.
find_library(LLVM_OPENMP_LIBRARY NAMES libomp.so.5 omp)
if(LLVM_OPENMP_LIBRARY)
    add_executable(openmp_work programs/openmp_work.cpp)
    target_compile_options(openmp_work PRIVATE -fopenmp)
    target_link_libraries(openmp_work PRIVATE ${LLVM_OPENMP_LIBRARY})
else()
    message(NOTICE "Left out: the OpenMP tests. They need LLVM's libomp.")
endif()

find_library(KOKKOS_LIBRARY trilinos_kokkoscore)
find_path(KOKKOS_INCLUDE_DIR Kokkos_Core.hpp PATH_SUFFIXES trilinos)
if(KOKKOS_LIBRARY AND KOKKOS_INCLUDE_DIR)
    add_executable(kokkos_work programs/kokkos_work.cpp)
    set_target_properties(kokkos_work PROPERTIES CXX_STANDARD 17)
    target_include_directories(kokkos_work SYSTEM PRIVATE ${KOKKOS_INCLUDE_DIR})
    target_link_libraries(kokkos_work PRIVATE ${KOKKOS_LIBRARY})
else()
    message(NOTICE "Left out: the Kokkos test. It needs libtrilinos-kokkos-dev.")
endif()
