#include "tool_api/cuda/kernels.hpp"

extern "C" __global__ void increment(int* counter) { atomicAdd(counter, 1); }

extern "C" __global__ void spin(int* counter, Flags* flags) {
    if (counter != nullptr) atomicAdd(counter, 1);
    atomicAdd(&flags->arrivals, 1);
    __threadfence_system();
    while (static_cast<volatile Flags*>(flags)->is_open == 0) {
    }
}

const void* const increment_kernel = reinterpret_cast<const void*>(increment);
const void* const wait_kernel = reinterpret_cast<const void*>(spin);
