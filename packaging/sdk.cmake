# The headers, and what find_package and pkg-config read.
include(CMakePackageConfigHelpers)

install(DIRECTORY ../include ${PROJECT_BINARY_DIR}/include DESTINATION ${root})

function(add_sdk_package package version library)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${package})
    set(prefix [[${pcfiledir}/../..]])
    configure_file(config.cmake.in ${folder}/${package}-config.cmake @ONLY)
    configure_file(library.pc.in ${folder}/${package}.pc @ONLY)
    write_basic_package_version_file(${folder}/${package}-config-version.cmake
        VERSION ${version} COMPATIBILITY AnyNewerVersion)
    install(FILES ${folder}/${package}-config.cmake ${folder}/${package}-config-version.cmake
            DESTINATION ${root}/lib/cmake/${package})
    install(FILES ${folder}/${package}.pc DESTINATION ${root}/lib/pkgconfig)
endfunction()

add_sdk_package(warpwave ${PROJECT_VERSION} librocprofiler-sdk.so.1)
add_sdk_package(rocprofiler-sdk 1.0.0 librocprofiler-sdk.so.1)
add_sdk_package(rocprofiler-sdk-roctx 1.0.0 librocprofiler-sdk-roctx.so.1)
