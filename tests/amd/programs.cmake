# AMD_RUNTIMES names the runtimes at hand. For each, the target amd_runtime_NAME links to it.
set(WARPWAVE_CONDA_ROCM "" CACHE PATH
    "A conda environment with hip-runtime-amd and rocr-runtime, as a second runtime for the tests")
set(conda_rocm ${PROJECT_BINARY_DIR}/conda-rocm)  # where `make test` installs one
if(WARPWAVE_CONDA_ROCM)
    set(conda_rocm ${WARPWAVE_CONDA_ROCM})
elseif(NOT "$ENV{WARPWAVE_CONDA_ROCM}" STREQUAL "")
    set(conda_rocm $ENV{WARPWAVE_CONDA_ROCM})
    set_property(CACHE WARPWAVE_CONDA_ROCM PROPERTY VALUE ${conda_rocm})
endif()

function(add_amd_runtime name hip_library hsa_library)
    add_library(amd_runtime_${name} INTERFACE)
    target_link_libraries(amd_runtime_${name} INTERFACE ${hip_library} ${hsa_library})
    # A program depends only on the libraries that it calls.
    target_link_options(amd_runtime_${name} INTERFACE
        LINKER:--as-needed,--allow-shlib-undefined)
    set(folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/amd/${name})
    file(MAKE_DIRECTORY ${folder})
    file(WRITE ${folder}/libraries.txt "${hip_library}\n${hsa_library}\n")
    set(AMD_RUNTIMES ${AMD_RUNTIMES} ${name} PARENT_SCOPE)
endfunction()

set(AMD_RUNTIMES "")
add_amd_runtime(system ${TEST_HIP_LIBRARY} ${TEST_HSA_LIBRARY})
if(EXISTS ${conda_rocm}/lib/libamdhip64.so AND EXISTS ${conda_rocm}/lib/libhsa-runtime64.so)
    add_amd_runtime(conda ${conda_rocm}/lib/libamdhip64.so ${conda_rocm}/lib/libhsa-runtime64.so)
else()
    file(REMOVE_RECURSE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/amd/conda)
    message(NOTICE "Left out: the tests on conda-forge's ROCm, which is not in ${conda_rocm}.")
endif()

add_library(hip_headers INTERFACE)
target_include_directories(hip_headers SYSTEM INTERFACE
    ${TEST_HIP_INCLUDE_DIR} ${TEST_HSA_INCLUDE_DIR})
target_compile_definitions(hip_headers INTERFACE __HIP_PLATFORM_AMD__)

# compile_hip(OUTPUT SOURCE FLAGS...)
function(compile_hip output source)
    cmake_path(ABSOLUTE_PATH source)
    set(scratch ${PROJECT_BINARY_DIR}/tests/amd/tmp)  # hipcc leaves an empty folder each time
    file(MAKE_DIRECTORY ${scratch})
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -E env TMPDIR=${scratch}
                ${HIPCC} --offload-arch=gfx90a -std=c++17 -O1 -fPIC -Wall -Wextra
                $<$<BOOL:${WARPWAVE_WERROR}>:-Werror> -I${PROJECT_SOURCE_DIR}/tests ${ARGN}
                -MD -MF ${output}.d -c -o ${output} ${source}
        DEPENDS ${source}
        DEPFILE ${output}.d
        COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# add_hip_program(NAME [SHARED] SOURCES ... [LIBRARIES ...] [HIP_FLAGS ...])
#
# Compiles the sources once and links bin/amd/RUNTIME/NAME, or with SHARED libNAME.so, for each
# runtime. The target NAME builds them all, and NAME_RUNTIME is one of them. A .hip source is C++17
# and sees the include folders of LIBRARIES. @RUNTIME@ in a library's name stands for the runtime.
function(add_hip_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg SHARED "" "SOURCES;LIBRARIES;HIP_FLAGS")
    set(common_libraries ${arg_LIBRARIES})
    list(FILTER common_libraries EXCLUDE REGEX @RUNTIME@)

    set(host_sources ${arg_SOURCES})
    list(FILTER host_sources EXCLUDE REGEX "\\.hip$")
    set(objects "")
    if(host_sources)
        add_library(${name}_objects OBJECT ${host_sources})
        target_link_libraries(${name}_objects PRIVATE hip_headers ${common_libraries})
        set(objects $<TARGET_OBJECTS:${name}_objects>)
    endif()

    set(flags ${arg_HIP_FLAGS})
    set(targets "")
    foreach(library IN LISTS common_libraries)
        if(TARGET ${library})
            set(folders $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
            list(APPEND flags "$<$<BOOL:${folders}>:-I$<JOIN:${folders},$<SEMICOLON>-I>>")
            list(APPEND targets ${library})
        endif()
    endforeach()
    set(hip_sources ${arg_SOURCES})
    list(FILTER hip_sources INCLUDE REGEX "\\.hip$")
    set(hip_objects "")
    foreach(source IN LISTS hip_sources)
        cmake_path(GET source STEM stem)
        list(APPEND hip_objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.${stem}.o)
        compile_hip(${CMAKE_CURRENT_BINARY_DIR}/${name}.${stem}.o ${source} ${flags})
    endforeach()
    add_custom_target(${name}_hip_objects DEPENDS ${hip_objects})
    if(targets)
        add_dependencies(${name}_hip_objects ${targets})  # they may generate headers
    endif()

    add_custom_target(${name})
    foreach(runtime IN LISTS AMD_RUNTIMES)
        set(target ${name}_${runtime})
        if(arg_SHARED)
            add_library(${target} SHARED ${objects} ${hip_objects})
        else()
            add_executable(${target} ${objects} ${hip_objects})
        endif()
        string(REPLACE @RUNTIME@ ${runtime} libraries "${arg_LIBRARIES}")
        target_link_libraries(${target} PRIVATE
            ${libraries} amd_runtime_${runtime} Threads::Threads ${CMAKE_DL_LIBS})
        set(folder ${PROJECT_BINARY_DIR}/tests/bin/amd/${runtime})
        set_target_properties(${target} PROPERTIES
            OUTPUT_NAME ${name} LINKER_LANGUAGE CXX ENABLE_EXPORTS ON
            RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})
        add_dependencies(${target} ${name}_hip_objects)
        add_dependencies(${name} ${target} kfd_stand_in)
    endforeach()
endfunction()

# add_amd_test(NAME PYTEST_ARGUMENTS...), with files named from this folder.
function(add_amd_test name)
    add_test(NAME ${name} COMMAND ${TEST_PYTHON} -m pytest ${ARGN}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES
        LABELS amd ENVIRONMENT WARPWAVE_BUILD=${PROJECT_BINARY_DIR})
endfunction()
