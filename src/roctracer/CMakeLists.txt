add_library(roctracer64 SHARED
    api.cpp boundary.cpp calls.cpp external_ids.cpp hip_calls.cpp hsa_calls.cpp library.cpp
    operations.cpp pool.cpp switches.cpp work.cpp)
target_link_libraries(roctracer64
    PUBLIC warpwave_public_headers
    PRIVATE warpwave-runtime warpwave_common warpwave_generated_sources)
if(WARPWAVE_HAS_AMD)
    target_link_libraries(roctracer64 PRIVATE warpwave-hip-watch)
    add_dependencies(roctracer64 warpwave-amd)
endif()
set_target_properties(roctracer64 PROPERTIES
    SOVERSION 4 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
link_as_injected(roctracer64 exports.map)
