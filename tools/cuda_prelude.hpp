// The least that clang-tidy needs to parse a .cu file; tidy.py includes it in place of nvcc's own.
#pragma once
#pragma clang system_header

#include <__clang_cuda_builtin_vars.h>

#include <cuda_runtime.h>
#include <stdlib.h>  // clang's <new> for CUDA takes it for granted

#undef __device__
#undef __global__
#undef __host__
#undef __shared__
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))

__device__ long long clock64();
__device__ int atomicAdd(int* place, int amount);
__device__ void __threadfence_system();

// What <<<>>> calls, by the version of CUDA that clang assumes.
int cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t = nullptr);
extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes = 0,
                                                void* stream = nullptr);
