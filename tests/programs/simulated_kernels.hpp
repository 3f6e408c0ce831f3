#pragma once

#include "programs/opencl_device.hpp"

// A kernel of which every access can be told from its source. The tests rely on its line numbers.
inline constexpr const char* mirror_source = R"(
kernel void mirror(global volatile int* in, global int* out, constant int* bias, int rounds) {
    local int tile[4];
    const size_t item = get_local_id(0);
    int sum = 0;
    for (int round = 0; round < rounds; ++round)
        sum += in[round * 8 + get_global_id(0)];
    tile[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0) + 1] = tile[3 - item] + bias[item];
    atomic_inc(out);
})";

// Launches 8 work-items in groups of 4, and gives the output buffer.
inline cl_mem launch_mirror(const Device& device, cl_int rounds) {
    cl_kernel kernel = clCreateKernel(device.new_program(mirror_source), "mirror", nullptr);
    const std::array buffers{device.new_buffer(32 * static_cast<size_t>(rounds)),
                             device.new_buffer(36), device.new_buffer(16)};
    for (cl_uint index = 0; index < buffers.size(); ++index) {
        CHECK(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[index]));
    }
    CHECK(clSetKernelArg(kernel, 3, sizeof rounds, &rounds));
    const size_t grid = 8;
    const size_t group = 4;
    CHECK(clEnqueueNDRangeKernel(device.queue, kernel, 1, nullptr, &grid, &group, 0, nullptr,
                                 nullptr));
    return buffers[1];
}
