# What an environment gets outside opt/warpwave.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME wheel)

install(PROGRAMS launcher DESTINATION ${SKBUILD_DATA_DIR}/bin RENAME warpwave)
foreach(path ${man_page} ${completion})
    cmake_path(GET path PARENT_PATH folder)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${path} DESTINATION ${SKBUILD_DATA_DIR}/${folder})
endforeach()

get_target_property(names warpwave DROP_IN_NAMES)
foreach(name IN LISTS names)
    install(PROGRAMS drop_in_launcher DESTINATION ${root}/drop-in RENAME ${name})
endforeach()
