# For the code of a traced call. Its records are written field by field and copied at once, and a
# wide load of narrow stores waits for them to reach the cache.
set(HOT_PATH_OPTIONS -fno-tree-slp-vectorize -fno-plt)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND HOT_PATH_OPTIONS -mprfchw)  # a no-op on the old processors that lack it
endif()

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
