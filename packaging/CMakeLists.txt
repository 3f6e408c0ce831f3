# The component `tree` can be moved anywhere. The .deb and the wheel have it as opt/warpwave, where
# its libraries cannot shadow ROCm's of the same names, and add the ways in from outside.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tree)
set(root .)
if(SKBUILD)
    set(root ${SKBUILD_DATA_DIR}/opt/warpwave)
endif()

include(tree.cmake)
include(sdk.cmake)
if(SKBUILD)
    include(wheel.cmake)
else()
    include(packages.cmake)
endif()
