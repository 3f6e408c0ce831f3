set(topology ${CMAKE_CURRENT_BINARY_DIR}/topology)
add_custom_command(OUTPUT ${topology}/generation_id
    COMMAND ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/make_topology.py ${topology}
    DEPENDS make_topology.py)

# <linux/kfd_ioctl.h> includes <drm/drm.h>, which Debian has only as <libdrm/drm.h>.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
file(CREATE_LINK ${DRM_INCLUDE_DIR}/libdrm ${CMAKE_CURRENT_BINARY_DIR}/include/drm SYMBOLIC)

add_library(kfd_stand_in MODULE
    aql_queue.cpp blit_kernels.cpp counters.cpp driver.cpp events.cpp interposed.cpp
    kernel_names.cpp memory.cpp pm4.cpp program_kernels.cpp sampling.cpp scheduler.cpp
    sdma_queue.cpp topology.cpp ${topology}/generation_id)
target_include_directories(kfd_stand_in SYSTEM PRIVATE
    ${CMAKE_CURRENT_BINARY_DIR}/include ${DRM_INCLUDE_DIR} ${TEST_HSA_INCLUDE_DIR})
set_source_files_properties(topology.cpp PROPERTIES
    COMPILE_DEFINITIONS BUILT_TOPOLOGY="${topology}")
target_link_libraries(kfd_stand_in PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# With a C++ library of its own, it leaves a runtime free to load a newer one than the system's.
target_link_options(kfd_stand_in PRIVATE
    -static-libstdc++ LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
