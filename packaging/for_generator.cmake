# CPack reads this once for each kind of package.
list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
set(CPACK_INSTALL_CMAKE_PROJECTS ${build} warpwave tree /)
if(CPACK_GENERATOR STREQUAL DEB)
    set(CPACK_PACKAGING_INSTALL_PREFIX ${CPACK_WARPWAVE_HOME})
    set(CPACK_INSTALL_PREFIX ${CPACK_WARPWAVE_HOME})
    set(CPACK_SET_DESTDIR ON)
    list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} warpwave system /)
endif()
