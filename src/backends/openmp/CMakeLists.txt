# OMPT's binary interface is fixed by the OpenMP standard, so this needs no OpenMP header.
add_library(warpwave-openmp MODULE scopes.cpp tool.cpp)
target_link_libraries(warpwave-openmp PRIVATE
    warpwave-runtime warpwave_common warpwave_public_headers)
link_as_injected(warpwave-openmp exports.map)
