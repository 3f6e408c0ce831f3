// Known kernels, copies and allocations. Each copy has a size of its own, by which tests find it.
#include <thread>

#include "programs/opencl_device.hpp"

namespace {

constexpr std::array<size_t, 3> origin{0, 0, 0};

// The wait list and event of a command that has neither.
#define NO_EVENTS 0U, nullptr, nullptr

void kernels(const Numbers& /*numbers*/) {
    const Device device;
    cl_mem counter = device.new_buffer(4);
    cl_kernel increment = device.new_kernel("increment", counter);
    cl_kernel stage = device.new_kernel("stage", device.new_buffer(4096));
    CHECK(clSetKernelArg(stage, 1, 2048, nullptr));

    const std::array<size_t, 3> global{8, 6, 4};
    const std::array<size_t, 3> local{4, 3, 2};
    const size_t items = 32;
    CHECK(clEnqueueNDRangeKernel(device.queue, increment, 3, nullptr, global.data(), local.data(),
                                 NO_EVENTS));
    CHECK(clEnqueueNDRangeKernel(device.queue, increment, 2, nullptr, global.data(), nullptr,
                                 NO_EVENTS));
    CHECK(clEnqueueTask(device.queue, increment, NO_EVENTS));
    REQUIRE(clEnqueueNDRangeKernel(device.queue, increment, 0, nullptr, nullptr, nullptr,
                                   NO_EVENTS) != CL_SUCCESS);
    REQUIRE(device.first_number(counter) == 8 * 6 * 4 + 8 * 6 + 1);

    cl_command_queue second = device.new_queue();
    CHECK(clEnqueueNDRangeKernel(second, stage, 1, nullptr, &items, &items, NO_EVENTS));
    CHECK(clReleaseKernel(stage));
    CHECK(clFinish(second));
}

void native_kernel(const Numbers& /*numbers*/) {
    const Device device;
    const auto abilities = device.property<cl_bitfield>(CL_DEVICE_EXECUTION_CAPABILITIES);
    if ((abilities & CL_EXEC_NATIVE_KERNEL) == 0) skip("the device runs no native kernels");
    int argument = 0;
    CHECK(clEnqueueNativeKernel(
        device.queue, [](void*) {}, &argument, sizeof argument, 0, nullptr, nullptr, NO_EVENTS));
    CHECK(clFinish(device.queue));
}

// Prints the device's own duration of a kernel.
void timed_kernel(const Numbers& /*numbers*/) {
    const Device device;
    cl_command_queue queue = device.new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event event = nullptr;
    CHECK(launch(queue, device.new_kernel("spin", device.new_buffer(4)), &event));
    CHECK(clWaitForEvents(1, &event));
    cl_ulong start = 0;
    cl_ulong end = 0;
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start, nullptr));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end, nullptr));
    std::printf("duration_ns %lu\n", end - start);
}

void buffer_copies(const Numbers& /*numbers*/) {
    const Device device;
    cl_command_queue queue = device.queue;
    cl_mem from = device.new_buffer(4096);
    cl_mem to = device.new_buffer(4096);
    std::vector<char> host(4096, 7);
    std::vector<char> back(4096);
    CHECK(clEnqueueWriteBuffer(queue, from, CL_FALSE, 8, 1001, host.data(), NO_EVENTS));
    CHECK(clEnqueueCopyBuffer(queue, from, to, 8, 16, 1002, NO_EVENTS));
    CHECK(clEnqueueReadBuffer(queue, to, CL_TRUE, 16, 1003, back.data(), NO_EVENTS));
    REQUIRE(back[1000] == 7 && back[1001] == 0);
    CHECK(clEnqueueFillBuffer(queue, to, host.data(), 4, 32, 1004, NO_EVENTS));

    using Region = std::array<size_t, 3>;
    CHECK(clEnqueueWriteBufferRect(queue, from, CL_FALSE, origin.data(), origin.data(),
                                   Region{10, 3, 2}.data(), 0, 0, 0, 0, host.data(), NO_EVENTS));
    CHECK(clEnqueueCopyBufferRect(queue, from, to, origin.data(), origin.data(),
                                  Region{11, 3, 2}.data(), 0, 0, 0, 0, NO_EVENTS));
    CHECK(clEnqueueReadBufferRect(queue, to, CL_TRUE, origin.data(), origin.data(),
                                  Region{12, 3, 2}.data(), 0, 0, 0, 0, back.data(), NO_EVENTS));

    for (const auto& [flags, size] : {std::pair<cl_map_flags, size_t>{CL_MAP_READ, 201},
                                      {CL_MAP_WRITE, 202},
                                      {CL_MAP_WRITE_INVALIDATE_REGION, 203}}) {
        void* mapped = clEnqueueMapBuffer(queue, to, CL_TRUE, flags, 0, size, NO_EVENTS, nullptr);
        CHECK(clEnqueueUnmapMemObject(queue, to, mapped, NO_EVENTS));
    }
    REQUIRE(clEnqueueReadBuffer(queue, to, CL_TRUE, 0, 9999, back.data(), NO_EVENTS) != 0);
    CHECK(clFinish(queue));
}

cl_mem new_image(const Device& device) {
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 16, 16};
    cl_mem image = clCreateImage(device.context, 0, &format, &shape, nullptr, nullptr);
    if (image == nullptr) skip("the device has no images");
    return image;
}

// Pixels have 4 bytes, and the n-th command covers n by 2 of them.
void image_copies(const Numbers& /*numbers*/) {
    const Device device;
    cl_command_queue queue = device.queue;
    cl_mem from = new_image(device);
    cl_mem to = new_image(device);
    cl_mem buffer = device.new_buffer(4096);
    std::vector<char> host(4096);
    std::array<size_t, 3> size{0, 2, 1};
    const auto region = [&] { return ++size[0], size.data(); };
    const size_t* start = origin.data();
    CHECK(clEnqueueWriteImage(queue, from, CL_TRUE, start, region(), 0, 0, host.data(), NO_EVENTS));
    CHECK(clEnqueueCopyImage(queue, from, to, start, start, region(), NO_EVENTS));
    CHECK(clEnqueueCopyImageToBuffer(queue, to, buffer, start, region(), 0, NO_EVENTS));
    CHECK(clEnqueueCopyBufferToImage(queue, buffer, to, 0, start, region(), NO_EVENTS));
    CHECK(clEnqueueFillImage(queue, to, host.data(), start, region(), NO_EVENTS));
    CHECK(clEnqueueReadImage(queue, to, CL_TRUE, start, region(), 0, 0, host.data(), NO_EVENTS));
    size_t pitch = 0;
    void* mapped = clEnqueueMapImage(queue, to, CL_TRUE, CL_MAP_WRITE, start, region(), &pitch,
                                     nullptr, NO_EVENTS, nullptr);
    CHECK(clEnqueueUnmapMemObject(queue, to, mapped, NO_EVENTS));
    CHECK(clFinish(queue));
}

void virtual_memory(const Numbers& /*numbers*/) {
    const Device device;
    cl_command_queue queue = device.queue;
    auto* from = static_cast<char*>(clSVMAlloc(device.context, CL_MEM_READ_WRITE, 4096, 0));
    void* to = clSVMAlloc(device.context, CL_MEM_READ_WRITE, 8192, 0);
    if (from == nullptr) skip("the device has no shared virtual memory");
    std::vector<char> host(4096);
    CHECK(clEnqueueSVMMemcpy(queue, CL_FALSE, from + 64, host.data(), 301, NO_EVENTS));
    CHECK(clEnqueueSVMMemcpy(queue, CL_FALSE, to, from + 64, 302, NO_EVENTS));
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, host.data(), to, 303, NO_EVENTS));
    CHECK(clEnqueueSVMMemFill(queue, to, host.data(), 4, 304, NO_EVENTS));
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, to, 305, NO_EVENTS));
    CHECK(clEnqueueSVMUnmap(queue, to, NO_EVENTS));
    CHECK(clEnqueueSVMFree(queue, 1, &to, nullptr, nullptr, NO_EVENTS));
    CHECK(clFinish(queue));
    clSVMFree(device.context, from);
}

void unified_memory(const Numbers& /*numbers*/) {
    const Device device;
    device.require_extension("cl_intel_unified_shared_memory");
    cl_command_queue queue = device.queue;
    const cl_bool blocking = CL_TRUE;
    void* host =
        device.call<void*>("clHostMemAllocINTEL", device.context, nullptr, 4096UL, 0U, nullptr);
    void* memory = device.call<void*>("clDeviceMemAllocINTEL", device.context, device.id, nullptr,
                                      8192UL, 0U, nullptr);
    CHECK(device.call("clEnqueueMemcpyINTEL", queue, blocking, memory, host, 401UL, NO_EVENTS));
    CHECK(device.call("clEnqueueMemFillINTEL", queue, memory, host, 2UL, 402UL, NO_EVENTS));
    CHECK(device.call("clEnqueueMemcpyINTEL", queue, blocking, host, memory, 403UL, NO_EVENTS));
    CHECK(device.call("clMemFreeINTEL", device.context, host));
    CHECK(device.call("clMemBlockingFreeINTEL", device.context, memory));
}

void allocations(const Numbers& /*numbers*/) {
    const Device device;
    cl_mem buffer = device.new_buffer(12345);
    const cl_buffer_region part{0, 1024};
    cl_mem view = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, nullptr);
    REQUIRE(clCreateBuffer(device.context, 0, 0, nullptr, nullptr) == nullptr);
    CHECK(clReleaseMemObject(view));
    CHECK(clRetainMemObject(buffer));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseMemObject(new_image(device)));
    CHECK(clReleaseMemObject(buffer));
}

// Records a fill, two kernels and a copy, and runs them three times.
void command_buffer(const Numbers& /*numbers*/) {
    const Device device;
    const bool takes_properties =
        device.require_extension("cl_khr_command_buffer") >= CL_MAKE_VERSION(0, 9, 5);
    cl_mem counter = device.new_buffer(64);
    cl_mem scratch = device.new_buffer(64);
    cl_kernel increment = device.new_kernel("increment", counter);
    void* buffer =
        device.call<void*>("clCreateCommandBufferKHR", 1U, &device.queue, nullptr, nullptr);
    const auto record = [&](const char* name, auto... arguments) {
        return takes_properties
                   ? device.call(name, buffer, nullptr, nullptr, arguments..., NO_EVENTS, nullptr)
                   : device.call(name, buffer, nullptr, arguments..., NO_EVENTS, nullptr);
    };
    const int pattern = 0;
    CHECK(record("clCommandFillBufferKHR", scratch, &pattern, sizeof pattern, 0UL, 48UL));
    for (const size_t items : {4, 8}) {
        CHECK(device.call("clCommandNDRangeKernelKHR", buffer, nullptr, nullptr, increment, 1U,
                          nullptr, &items, &items, NO_EVENTS, nullptr));
    }
    CHECK(record("clCommandCopyBufferKHR", counter, scratch, 0UL, 8UL, 20UL));
    CHECK(device.call("clFinalizeCommandBufferKHR", buffer));
    for (int run = 0; run < 3; ++run) {
        cl_event done = nullptr;  // PoCL 3.1 crashes without one
        CHECK(device.call("clEnqueueCommandBufferKHR", 0U, nullptr, buffer, 0U, nullptr, &done));
        CHECK(clWaitForEvents(1, &done));
    }
    CHECK(device.call("clReleaseCommandBufferKHR", buffer));
    REQUIRE(device.first_number(counter) == 3 * (4 + 8));
}

// threads COUNT LAUNCHES: each thread has a queue of its own.
void threads(const Numbers& numbers) {
    const Device device;
    std::vector<std::jthread> workers;
    workers.reserve(numbers[0]);
    for (long index = 0; index < numbers[0]; ++index) {
        workers.emplace_back([&] {
            cl_command_queue queue = device.new_queue();
            cl_kernel increment = device.new_kernel("increment", device.new_buffer(4));
            for (long count = 0; count < numbers[1]; ++count) CHECK(launch(queue, increment));
            CHECK(clFinish(queue));
            CHECK(clReleaseCommandQueue(queue));
        });
    }
}

// The first kernel waits for a user event, which is set only after the second has finished.
void out_of_order(const Numbers& /*numbers*/) {
    const Device device;
    cl_command_queue queue = device.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = clCreateUserEvent(device.context, nullptr);
    cl_event second = nullptr;
    CHECK(launch(queue, device.new_kernel("spin", device.new_buffer(4)), nullptr, gate));
    CHECK(launch(queue, device.new_kernel("increment", device.new_buffer(4)), &second));
    CHECK(clWaitForEvents(1, &second));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

// gated LAUNCHES: none can start until all are enqueued, so an enqueue that waits is a deadlock.
void gated(const Numbers& numbers) {
    const Device device;
    cl_mem counter = device.new_buffer(4);
    cl_kernel increment = device.new_kernel("increment", counter);
    cl_event gate = clCreateUserEvent(device.context, nullptr);
    CHECK(launch(device.queue, increment, nullptr, gate));
    for (long count = 1; count < numbers[0]; ++count) CHECK(launch(device.queue, increment));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    REQUIRE(device.first_number(counter) == numbers[0]);
}

void failed_kernel(const Numbers& /*numbers*/) {
    const Device device;
    cl_event gate = clCreateUserEvent(device.context, nullptr);
    cl_event event = nullptr;
    CHECK(launch(device.queue, device.new_kernel("increment", device.new_buffer(4)), &event, gate));
    CHECK(clSetUserEventStatus(gate, CL_OUT_OF_RESOURCES));
    REQUIRE(clWaitForEvents(1, &event) != CL_SUCCESS);
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"kernels", kernels},
                         {"native_kernel", native_kernel},
                         {"timed_kernel", timed_kernel},
                         {"buffer_copies", buffer_copies},
                         {"image_copies", image_copies},
                         {"virtual_memory", virtual_memory},
                         {"unified_memory", unified_memory},
                         {"allocations", allocations},
                         {"command_buffer", command_buffer},
                         {"threads", threads},
                         {"out_of_order", out_of_order},
                         {"gated", gated},
                         {"failed_kernel", failed_kernel}});
}
