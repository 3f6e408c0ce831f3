// Has the names of a CUPTI from before CUDA 12.6.
#include <cstdint>

#include "backends/cuda/cupti.hpp"

#define STAND_IN(name)                                                   \
    [[gnu::visibility("default")]] int stand_in_##name() __asm__(#name); \
    int stand_in_##name() { return CUPTI_ERROR_NOT_SUPPORTED; }
WARPWAVE_CUPTI_FUNCTIONS(STAND_IN)

extern "C" [[gnu::visibility("default")]] CUptiResult cuptiGetVersion(std::uint32_t* version) {
    *version = 22;
    return CUPTI_SUCCESS;
}
