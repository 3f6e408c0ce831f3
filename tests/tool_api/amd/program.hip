// The program of a Workload. What the kernels do is up to their bodies in workload.cpp.
#include <hip/hip_runtime.h>

extern "C" __global__ void increment(int* counter) { atomicAdd(counter, 1); }

extern "C" __global__ void spin() {}

extern "C" __global__ void stage(int* values) {
    __shared__ int tile[200];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[values[0] % 200];
}
