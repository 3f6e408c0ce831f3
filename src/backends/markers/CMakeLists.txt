# All state is in this one library. It is also the NVTX injection and the Kokkos tool.
add_library(warpwave-markers SHARED kokkos.cpp nvtx.cpp ranges.cpp tables.cpp)
target_link_libraries(warpwave-markers
    PUBLIC warpwave_public_headers PRIVATE warpwave-runtime warpwave_common)
link_as_injected(warpwave-markers exports.map)

# Each is also linked into a folder that the command puts on the program's search path.
function(add_roctx_library target version exports)
    add_library(${target} SHARED ${ARGN})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${target} PUBLIC warpwave_public_headers PRIVATE warpwave-markers)
    set_target_properties(${target} PROPERTIES
        SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    link_as_injected(${target} ${exports})

    set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/roctx)
    file(MAKE_DIRECTORY ${folder})
    foreach(name lib${target}.so lib${target}.so.${version})
        file(CREATE_LINK ../../lib${target}.so.${version} ${folder}/${name} SYMBOLIC)
    endforeach()
endfunction()

add_roctx_library(rocprofiler-sdk-roctx 1 roctx.map roctx_core.cpp roctx_newer.cpp)
add_roctx_library(roctx64 4 roctx64.map roctx_core.cpp roctx_older.cpp)
