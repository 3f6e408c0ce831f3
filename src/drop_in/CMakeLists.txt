target_sources(warpwave_command PRIVATE
    avail.cpp avail_text.cpp
    rocpd.cpp rocpd_options.cpp rocpd_query.cpp rocpd_summary.cpp
    rocprofv3.cpp)
set_property(SOURCE rocprofv3.cpp TARGET_DIRECTORY warpwave PROPERTY COMPILE_DEFINITIONS
    LIBRARY_ARCH="${CMAKE_LIBRARY_ARCHITECTURE}" SYSTEM_NAME="${CMAKE_SYSTEM_NAME}"
    SYSTEM_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}" SYSTEM_VERSION="${CMAKE_SYSTEM_VERSION}"
    COMPILER_ID="${CMAKE_CXX_COMPILER_ID}" COMPILER_VERSION="${CMAKE_CXX_COMPILER_VERSION}")

# Not in bin/, where they would shadow a real ROCm for whoever has that folder on the path.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/drop-in)
set(names rocprofv3 rocprofv3-avail rocpd rocpd2csv rocpd2pftrace rocpd2otf2 rocpd2summary)
set_property(TARGET warpwave PROPERTY DROP_IN_NAMES ${names})
foreach(name IN LISTS names)
    file(CREATE_LINK ../bin/warpwave ${PROJECT_BINARY_DIR}/drop-in/${name} SYMBOLIC)
endforeach()
