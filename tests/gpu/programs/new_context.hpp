#pragma once

#include <cuda.h>

#include "programs/scenario.hpp"

// On the first GPU, and current on this thread.
inline CUcontext new_context() {
    CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&context, nullptr, 0, 0));
#else
    CHECK(cuCtxCreate(&context, 0, 0));
#endif
    return context;
}
