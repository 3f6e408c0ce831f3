find_package(Threads REQUIRED)
find_package(fmt QUIET)
if(NOT fmt_FOUND)
    message(FATAL_ERROR "The build needs fmt and other libraries. On Debian or Ubuntu, the "
                        "repository's tools/install-packages installs them; elsewhere it lists them.")
endif()
find_package(nlohmann_json REQUIRED)
find_package(OpenCL REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

# Static, so that a copied build runs on a machine with no packages.
find_library(ZSTD_LIBRARY libzstd.a REQUIRED)
find_library(YAML_LIBRARY libyaml.a REQUIRED)
find_library(MD_LIBRARY libmd.a REQUIRED)
find_library(OTF2_LIBRARY NAMES libopen-trace-format2.a libotf2.a REQUIRED)
find_library(SQLITE_LIBRARY libsqlite3.a REQUIRED)

# Only its headers: the library is loaded on demand.
find_path(LIBDW_INCLUDE_DIR elfutils/libdw.h REQUIRED)

add_library(opencl_headers INTERFACE)
target_include_directories(opencl_headers SYSTEM INTERFACE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(opencl_headers INTERFACE
    CL_TARGET_OPENCL_VERSION=300 CL_ENABLE_BETA_EXTENSIONS
    CL_USE_DEPRECATED_OPENCL_1_0_APIS CL_USE_DEPRECATED_OPENCL_1_1_APIS
    CL_USE_DEPRECATED_OPENCL_1_2_APIS CL_USE_DEPRECATED_OPENCL_2_0_APIS
    CL_USE_DEPRECATED_OPENCL_2_2_APIS)

# Only the toolkit's headers are needed: CUPTI and the driver are loaded at run time.
set(WARPWAVE_HAS_CUDA OFF)
if(WARPWAVE_CUDA)
    find_package(CUDAToolkit 12 QUIET)
    if(CUDAToolkit_FOUND)
        find_path(CUPTI_INCLUDE_DIR cupti.h
            HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
    endif()
    if(CUDAToolkit_FOUND AND CUPTI_INCLUDE_DIR)
        set(WARPWAVE_HAS_CUDA ON)
        add_library(cuda_headers INTERFACE)
        target_include_directories(cuda_headers SYSTEM INTERFACE
            ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
        if(EXISTS ${CUPTI_INCLUDE_DIR}/cupti_range_profiler.h)
            set(WARPWAVE_HAS_CUDA_COUNTERS ON)
        else()
            message(NOTICE "Left out: CUDA's counters. They need the toolkit 12.6 or later.")
        endif()
    else()
        message(NOTICE "Left out: the CUDA back end and its tests. "
                       "They need the CUDA toolkit (12 or later) with CUPTI; "
                       "set CUDAToolkit_ROOT if it is installed.")
    endif()
else()
    message(NOTICE "Left out: the CUDA back end and its tests (WARPWAVE_CUDA is off).")
endif()

if(WARPWAVE_HAS_CUDA AND WARPWAVE_TESTS)
    find_library(CUPTI_LIBRARY cupti HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUPTI_INCLUDE_DIR}/../lib64)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
    set(CMAKE_CUDA_STANDARD 17)  # the latest that CMake 3.25 knows nvcc to have
    enable_language(CUDA)
endif()

# Likewise only HSA's headers: the runtime hands over its functions.
set(WARPWAVE_HAS_AMD OFF)
find_path(HSA_INCLUDE_DIR hsa/hsa_ext_amd.h HINTS $ENV{ROCM_PATH}/include PATHS /opt/rocm/include)
if(WARPWAVE_AMD AND HSA_INCLUDE_DIR)
    set(WARPWAVE_HAS_AMD ON)
elseif(WARPWAVE_AMD)
    message(NOTICE "Left out: the AMD back end and its tests. They need HSA's headers "
                   "(libhsa-runtime-dev); set ROCM_PATH if ROCm is installed.")
else()
    message(NOTICE "Left out: the AMD back end and its tests (WARPWAVE_AMD is off).")
endif()
