#pragma once

#include <hip/hip_runtime.h>

// The kernels that the programs share. Each program includes them in one source only.
// NOLINTBEGIN(misc-definitions-in-headers)

extern "C" __global__ void add(int* values, int count, int amount) {
    const auto index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (index < count) values[index] += amount;
}

// Tests hold this one in flight.
extern "C" __global__ void slow() {}

// NOLINTEND(misc-definitions-in-headers)
