#pragma once

#include <hip/hip_runtime.h>

#include <vector>

#include "amd/driver/control.hpp"
#include "kernels.hpp"
#include "programs/scenario.hpp"
#include "support.hpp"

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
