# Nearly all of a compiler's time goes on the headers, so sources share that work.

# Compiles the sources of each folder a few at a time. They must not use one name for two things.
function(compile_together)
    set(sources_in_group 9)
    foreach(target IN LISTS ARGN)
        set_target_properties(${target} PROPERTIES
            UNITY_BUILD ${WARPWAVE_QUICK_BUILD} UNITY_BUILD_MODE GROUP)
        get_target_property(sources ${target} SOURCES)
        get_target_property(home ${target} SOURCE_DIR)
        list(FILTER sources INCLUDE REGEX "\\.cpp$")
        foreach(source IN LISTS sources)
            cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${home})
            cmake_path(GET source PARENT_PATH folder)
            cmake_path(GET folder FILENAME folder)
            list(LENGTH in_${target}_${folder} count)
            list(APPEND in_${target}_${folder} ${source})
            math(EXPR group "${count} / ${sources_in_group}")
            set_source_files_properties(${source} TARGET_DIRECTORY ${target}
                PROPERTIES UNITY_GROUP ${folder}_${group})
        endforeach()
    endforeach()
endfunction()

# For the injected half, whose files keep their state under common names.
function(precompile_standard_headers)
    foreach(target IN LISTS ARGN)
        if(WARPWAVE_QUICK_BUILD AND TARGET ${target})
            target_precompile_headers(${target} PRIVATE
                <algorithm> <atomic> <filesystem> <functional> <map> <memory> <mutex> <optional>
                <set> <span> <string> <thread> <unordered_map> <variant> <vector>)
        endif()
    endforeach()
endfunction()
