// Kernels that register themselves, as those of any HIP program do. They are in a library so that a
// test can choose whether that happens before its tool starts or after.
#include <hip/hip_runtime.h>

#include "tool_api/amd/kernel_library.hpp"

__global__ void occupy(int* values, long first, long second) {
    __shared__ int tile[100];
    asm volatile("" ::: "s50", "v40", "a10");  // the highest register of each kind
    tile[threadIdx.x] = values[first];
    __syncthreads();
    values[threadIdx.x] = tile[second];
}

extern "C" __global__ void spill(int* values) {
    volatile int table[4096];
    for (int index = 0; index < 4096; ++index) table[index] = index;
    *values = table[*values];
}

extern "C" const KernelLibrary* kernel_library() {
    static const KernelLibrary library{
        reinterpret_cast<const void*>(occupy), reinterpret_cast<const void*>(spill),
        [](dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream) {
            occupy<<<grid, block, shared_bytes, stream>>>(nullptr, 0, 0);
        }};
    return &library;
}
