// nvcc -cubin -arch=sm_90 -lineinfo makes lines_sm_90.cubin of this, and
// nvdisasm -c -gi -ndf makes lines_sm_90.sass of that.
__device__ __forceinline__ float twice(float x) { return x * 2.5f + 1; }

__device__ __noinline__ float square(float x) { return x * x + 3; }

__global__ void scale(float* values, int count) {
    float x = values[threadIdx.x];
#pragma unroll 1
    for (int step = 0; step < count; ++step) x = twice(x);
    x += __shfl_down_sync(0xffffffff, x, 1);
    values[threadIdx.x] = __frcp_rn(square(x));
}

extern "C" __global__ void tally(int* sum) { atomicAdd(sum, 1); }
