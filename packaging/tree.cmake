# The command, its libraries and its manual.
install(TARGETS warpwave DESTINATION ${root}/bin)

foreach(module warpwave-runtime warpwave-lister warpwave-markers warpwave-opencl warpwave-openmp
               warpwave-cuda warpwave-amd warpwave-hip-watch warpwave-oclgrind)
    if(TARGET ${module})
        set_target_properties(${module} PROPERTIES INSTALL_RPATH $ORIGIN)
        install(TARGETS ${module} DESTINATION ${root}/lib/warpwave)
    endif()
endforeach()
if(TARGET warpwave-oclgrind)
    set_target_properties(warpwave-oclgrind PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# A wheel has no links, and a copy under another name could be loaded as a second library.
set(link_policy "")
if(SKBUILD)
    set(link_policy NAMELINK_SKIP)
endif()
set_target_properties(rocprofiler-sdk roctracer64 PROPERTIES INSTALL_RPATH $ORIGIN/warpwave)
# These two are also found through lib/warpwave/roctx, which is then their $ORIGIN.
set_target_properties(rocprofiler-sdk-roctx roctx64 PROPERTIES
    INSTALL_RPATH "$ORIGIN/..;$ORIGIN/warpwave")
install(TARGETS rocprofiler-sdk roctracer64 rocprofiler-sdk-roctx roctx64
        LIBRARY DESTINATION ${root}/lib ${link_policy})

# In a wheel these links become copies, which is safe as the libraries behind them keep no state.
install(TARGETS opencl_loader_stand_in DESTINATION ${root}/lib/warpwave/opencl-loader)
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/roctx DESTINATION ${root}/lib/warpwave)

if(NOT SKBUILD)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/drop-in DESTINATION .)
    install(DIRECTORY ../python/roctx ../python/warpwave DESTINATION lib/python
            PATTERN __pycache__ EXCLUDE)
endif()

# Made as they are installed, so that building never has to run the command.
function(install_printed flag path)
    set(made ${CMAKE_CURRENT_BINARY_DIR}/${path})
    cmake_path(GET path PARENT_PATH folder)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
    install(CODE "execute_process(COMMAND \"$<TARGET_FILE:warpwave>\" ${flag}
                                  OUTPUT_FILE \"${made}\" COMMAND_ERROR_IS_FATAL ANY)")
    install(FILES ${made} DESTINATION ${root}/${folder})
endfunction()
set(man_page share/man/man1/warpwave.1)
set(completion share/bash-completion/completions/warpwave)
install_printed(--help-man ${man_page})
install_printed(--help-completion ${completion})

install(FILES ../README.md ../LICENSE DESTINATION ${root}/share/doc/warpwave)
install(DIRECTORY ../docs ../examples DESTINATION ${root}/share/doc/warpwave)

# The notices of what is linked in, where the distribution keeps them so.
foreach(package libfmt-dev libmd-dev libopen-trace-format2-dev libprotozero-dev libsqlite3-dev
                libyaml-dev libzstd-dev nlohmann-json3-dev)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} DESTINATION ${root}/share/doc/warpwave/third-party RENAME ${package}
            OPTIONAL)
endforeach()
