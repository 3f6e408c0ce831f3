# So that a new format is one file here, and its name in request.hpp.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(warpwave_offline PRIVATE ${sources})

add_subdirectory(html)
add_subdirectory(json)
add_subdirectory(otf2)
add_subdirectory(perfetto)
add_subdirectory(rocpd)
add_subdirectory(slices)
