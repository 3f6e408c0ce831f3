# A library that is loaded into the profiled program. It exports only what `exports` (a version
# script) lists, carries its own C++ library, and is never unloaded.
function(link_as_injected target exports)
    set(script ${CMAKE_CURRENT_SOURCE_DIR}/${exports})
    target_link_options(${target} PRIVATE
        -static-libstdc++
        LINKER:--version-script=${script},--exclude-libs,ALL,-Bsymbolic,--gc-sections,--as-needed
        LINKER:-z,defs,-z,nodelete)
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script})
    add_dependencies(product ${target})
endfunction()
