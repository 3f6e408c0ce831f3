// Stands for the CUPTI of CUDA 11.0, as far as a check of its version can tell.
#include <cstdint>

extern "C" int cuptiGetVersion(std::uint32_t* version) {
    *version = 13;
    return 0;
}
