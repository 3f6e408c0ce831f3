add_library(warpwave-oclgrind MODULE listing.cpp plugin.cpp run.cpp)
target_include_directories(warpwave-oclgrind SYSTEM PRIVATE
    ${OCLGRIND_INCLUDE_DIR} ${OCLGRIND_LLVM_INCLUDE_DIR} ${OpenCL_INCLUDE_DIRS})
target_link_libraries(warpwave-oclgrind PRIVATE
    warpwave_common ${OCLGRIND_LIBRARY} ${OCLGRIND_LLVM_LIBRARY})
target_compile_options(warpwave-oclgrind PRIVATE -fno-rtti)  # Oclgrind's classes have none
link_as_injected(warpwave-oclgrind exports.map)
