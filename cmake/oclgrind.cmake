# Our plug-in needs Oclgrind's headers, and those of the very LLVM that its library was linked with.
set(WARPWAVE_HAS_OCLGRIND OFF)
if(NOT WARPWAVE_OCLGRIND)
    message(NOTICE "Left out: thread trace and its tests (WARPWAVE_OCLGRIND is off).")
    return()
endif()

find_path(OCLGRIND_INCLUDE_DIR oclgrind/Plugin.h)
find_library(OCLGRIND_LIBRARY oclgrind)
find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(OCLGRIND_LIBRARY)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${OCLGRIND_LIBRARY} OUTPUT_VARIABLE dynamic_section)
    if(dynamic_section MATCHES "NEEDED +(libLLVM[^0-9]*([0-9]+)[^\n]*)")
        set(llvm_root /usr/lib/llvm-${CMAKE_MATCH_2})
        find_library(OCLGRIND_LLVM_LIBRARY ${CMAKE_MATCH_1} HINTS ${llvm_root}/lib)
        find_path(OCLGRIND_LLVM_INCLUDE_DIR llvm/IR/Module.h PATHS ${llvm_root}/include
                  NO_DEFAULT_PATH)
    endif()
endif()

if(OCLGRIND_INCLUDE_DIR AND OCLGRIND_LLVM_LIBRARY AND OCLGRIND_LLVM_INCLUDE_DIR
   AND dynamic_section MATCHES "SONAME +([^\n]+)")
    set(WARPWAVE_HAS_OCLGRIND ON)
    set(OCLGRIND_SONAME ${CMAKE_MATCH_1})
else()
    message(NOTICE "Left out: thread trace and its tests. They need liboclgrind-dev and the headers "
                   "of its LLVM; set OCLGRIND_LLVM_INCLUDE_DIR if those are in an unusual place.")
endif()
