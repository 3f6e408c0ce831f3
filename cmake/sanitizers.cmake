# For the presets of these names. Under `address` only the product is instrumented, so that the tests'
# objects are those of the default build, which ccache has.
set(WARPWAVE_SANITIZER "" CACHE STRING "address (with undefined behaviour), thread or fuzzer")

set(PRODUCT_SANITIZER_OPTIONS "")
if(WARPWAVE_SANITIZER STREQUAL address)
    # Each library has a C++ library of its own, so types cannot be checked. A null pointer crashes
    # anyway, and AddressSanitizer sees objects' sizes better; both checks are slow to compile.
    set(PRODUCT_SANITIZER_OPTIONS -Og -fsanitize=address,undefined -fno-sanitize-recover=all
        -fno-sanitize=vptr,null,object-size)
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
        list(APPEND PRODUCT_SANITIZER_OPTIONS
            --param=asan-instrumentation-with-call-threshold=0 -fno-var-tracking)
    endif()
    add_link_options(-fsanitize=address,undefined)
elseif(WARPWAVE_SANITIZER STREQUAL thread)
    add_compile_options(-Og -fsanitize=thread -Wno-tsan)
    add_link_options(-fsanitize=thread)
elseif(WARPWAVE_SANITIZER STREQUAL fuzzer)
    add_compile_options(-O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
elseif(WARPWAVE_SANITIZER)
    message(FATAL_ERROR "WARPWAVE_SANITIZER must be address, thread or fuzzer")
endif()
