#pragma once

#include <hip/hip_runtime_api.h>

struct KernelLibrary {
    const void* occupy;  // the host's functions for the kernels
    const void* spill;
    void (*launch_occupy)(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream);
};

constexpr const char* occupy_name = "_Z6occupyPill";
