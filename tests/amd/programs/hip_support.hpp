#pragma once

#include <hip/hip_runtime.h>

#include <algorithm>
#include <vector>

#include "amd/driver/control.hpp"
#include "programs/scenario.hpp"

// The kernels that the HIP programs share, each with its body for the stand-in.

extern "C" __global__ void add(int* values, int count, int amount) {
    const auto index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (index < count) values[index] += amount;
}

inline void add_on_host(int* values, int count, int amount) {
    for (int index = 0; index < count; ++index) values[index] += amount;
}

// Tests hold this one in flight.
extern "C" __global__ void slow() {}

inline int run_hip_scenario(int argc, char** argv, const Scenarios& scenarios) {
    stand_in::set_body("add", add_on_host);
    return run_scenario(argc, argv, scenarios);
}

inline int* device_zeros(size_t count) {
    int* values = nullptr;
    CHECK(hipMalloc(&values, count * sizeof(int)));
    CHECK(hipMemset(values, 0, count * sizeof(int)));
    return values;
}

inline hipStream_t new_stream() {
    hipStream_t stream = nullptr;
    CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

inline hipEvent_t new_event() {
    hipEvent_t event = nullptr;
    CHECK(hipEventCreate(&event));
    return event;
}

inline void require_all(const int* on_device, size_t count, int expected) {
    std::vector<int> values(count);
    CHECK(hipMemcpy(values.data(), on_device, count * sizeof(int), hipMemcpyDeviceToHost));
    REQUIRE(values == std::vector<int>(count, expected));
}
