#pragma once

#include <cuda_runtime_api.h>

// What a Workload has on CUDA.
struct Handles {
    int device = 0;
    cudaStream_t stream = nullptr;
    void* counter = nullptr;
    void* scratch = nullptr;
    void* pinned = nullptr;
};
