target_sources(warpwave_runtime_objects PRIVATE
    client.cpp passes.cpp probe_results.cpp probing.cpp results.cpp sampling.cpp selection.cpp)

add_executable(warpwave-lister inspection_listing.cpp lister.cpp)
target_link_libraries(warpwave-lister PRIVATE warpwave-runtime warpwave_common)
target_link_options(warpwave-lister PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(warpwave-lister PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(product warpwave-lister)
