cmake_minimum_required(VERSION 3.25)

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

project(warpwave VERSION 0.1.0 LANGUAGES CXX)

option(WARPWAVE_CUDA "Build the CUDA back end if the CUDA toolkit is found" ON)
option(WARPWAVE_AMD "Build the AMD back end if HSA's headers are found" ON)
option(WARPWAVE_OCLGRIND "Build the plug-in for Oclgrind if its headers are found" ON)
option(WARPWAVE_TESTS "Build the tests and benchmarks" ON)
option(WARPWAVE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g1")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${WARPWAVE_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwave)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_compile_options(-Wno-restrict)  # fires falsely inside std::string (GCC bug 105329)
endif()

include(cmake/dependencies.cmake)
include(cmake/oclgrind.cmake)
include(cmake/injected_library.cmake)
include(cmake/api_tables.cmake)

add_subdirectory(src)
add_subdirectory(examples)
if(WARPWAVE_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(bench)
endif()
