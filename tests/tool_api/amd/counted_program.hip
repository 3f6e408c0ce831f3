// What the counting cases need besides a Workload's program. counted_workload.cpp has the bodies.
#include <hip/hip_runtime.h>

__device__ int variable = 5;

extern "C" __global__ void wait_at_latch(int* counter, volatile int* words) {
    atomicAdd(counter, 1);
    atomicAdd(const_cast<int*>(words), 1);
    while (words[1] == 0) {
    }
}

extern "C" __global__ void increment_variable() { ++variable; }
