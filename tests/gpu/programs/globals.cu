// The source of tests/data/globals_sm_90.cubin: nvcc -cubin -arch=sm_90 globals.cu
__device__ int zeroed;
__device__ int initialized = 3;
__constant__ int constant;

extern "C" __global__ void change(void** block) {
    zeroed += initialized++ + constant;
    *block = malloc(8);
}
