#pragma once

#include "programs/opencl_device.hpp"

// `split` spends one part of its time on line 4 and three on line 5. Each step waits for the
// division before it, so no compiler can change that.
inline constexpr const char* hot_source = R"(// Kernels to sample.
kernel void split(global float* values, int steps, int thrice) {
    float x = values[get_global_id(0)];
    for (int step = 0; step < steps; ++step) x = 3.0f / (x + 1.0f);
    for (int step = 0; step < thrice; ++step) x = 3.0f / (x + 1.0f);
    values[get_global_id(0)] = x;
}

kernel void other(global float* values, int steps, int thrice) {
    float x = values[get_global_id(0)];
    for (int step = 0; step < steps + thrice; ++step) x = 5.0f / (x + 2.0f);
    values[get_global_id(0)] = x;
})";

// A work-item takes about 20 ms for a million steps.
inline cl_kernel hot_kernel(const Device& device, cl_program program, const char* name, int steps) {
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    cl_mem values = device.new_buffer(4096);
    const int thrice = 3 * steps;
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &values));
    CHECK(clSetKernelArg(kernel, 1, sizeof steps, &steps));
    CHECK(clSetKernelArg(kernel, 2, sizeof thrice, &thrice));
    return kernel;
}

inline void launch_groups(cl_command_queue queue, cl_kernel kernel, size_t groups,
                          size_t group_size = 1) {
    const size_t items = groups * group_size;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &group_size, 0, nullptr,
                                 nullptr));
}
