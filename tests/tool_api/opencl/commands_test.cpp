// Kernels, copies and allocations in the forms that only OpenCL has.
#include "tool_api/opencl/handles.hpp"

namespace {

TEST(Dispatches, ARefusedEnqueueNeverCompletesButRetires) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(kernel_callbacks).records(kernel_records).records(retirement_records);
    });
    const Workload work;
    const Handles& cl = work.handles();
    listener.start();
    cl_kernel without_arguments = clCreateKernel(cl.program, "stage", nullptr);
    EXPECT_EQ(launch(cl.queue, without_arguments), CL_INVALID_KERNEL_ARGS);
    work.finish();
    listener.flush();
    EXPECT_EQ(listener.names(), (Names{enqueue_enter, enqueue_exit, retirement}));
}

TEST(Dispatches, AFlushFindsAFinishedKernelBehindManyThatAreHeld) {
    if (!is_pocl()) GTEST_SKIP() << "NVIDIA's driver keeps the order, so the program deadlocks";
    Listener listener;
    const Tool tool([&] { listener.records(kernel_records).start(); });
    const Handles cl;
    cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = cl.new_user_event();
    for (int count = 0; count < 1100; ++count) CHECK(launch(queue, cl.increment, nullptr, gate));
    cl_event last = nullptr;
    CHECK(launch(queue, cl.new_kernel("increment", cl.new_buffer(4)), &last));
    CHECK(clWaitForEvents(1, &last));
    listener.flush();
    EXPECT_EQ(listener.count(kernel_record), 1U);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

TEST(Dispatches, AWorkGroupSizeThatTheRuntimeChoseCanBeDividedBy) {
    Listener listener;
    const Tool tool([&] { listener.records(kernel_records).start(); });
    const Workload work;
    const Handles& cl = work.handles();
    const size_t items = 8;
    CHECK(clEnqueueNDRangeKernel(cl.queue, cl.increment, 1, nullptr, &items, nullptr, 0, nullptr,
                                 nullptr));
    work.finish();
    listener.flush();
    const auto [x, y, z] =
        listener.only(kernel_record).as<KernelRecord>().dispatch_info.workgroup_size;
    EXPECT_EQ(x * y * z, 1U);
}

TEST(Copies, HaveTheirDirectionAgentsAndAddressesInEveryPhase) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(copy_callbacks).records(copy_records).start(); });
    const Workload work;
    const Handles& cl = work.handles();
    cl_mem from = cl.scratch;
    cl_mem to = cl.new_buffer(4096);
    std::array<char, 4096> memory{};
    CHECK(clEnqueueWriteBuffer(cl.queue, from, CL_FALSE, 0, 1001, &memory, 0, nullptr, nullptr));
    CHECK(clEnqueueCopyBuffer(cl.queue, from, to, 0, 0, 1002, 0, nullptr, nullptr));
    CHECK(clEnqueueFillBuffer(cl.queue, to, &memory, 4, 0, 1004, 0, nullptr, nullptr));
    CHECK(clEnqueueReadBuffer(cl.queue, to, CL_TRUE, 0, 1003, &memory, 0, nullptr, nullptr));
    listener.flush();

    const uint64_t host = host_agent().id.handle;
    const uint64_t device = work.agent().id.handle;
    expect_copy(listener, "HOST_TO_DEVICE", {1001, host, number(&memory), device, number(from)});
    expect_copy(listener, "DEVICE_TO_DEVICE", {1002, device, number(from), device, number(to)});
    expect_copy(listener, "DEVICE_TO_HOST", {1003, device, number(to), host, number(&memory)});
    EXPECT_EQ(listener.count(), 9U);  // nothing of the fill
}

TEST(Copies, ARefusedOneExitsWithoutTimesOrARecord) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(copy_callbacks).records(copy_records).start(); });
    const Handles cl;
    const std::array<char, 8> too_much{};
    EXPECT_EQ(clEnqueueWriteBuffer(cl.queue, cl.counter, CL_TRUE, 0, sizeof too_much, &too_much, 0,
                                   nullptr, nullptr),
              CL_INVALID_VALUE);
    listener.flush();
    EXPECT_EQ(listener.names(), (Names{write_enter, write_exit}));
    EXPECT_EQ(listener.only(write_exit).as<CopyData>().end_timestamp, 0U);
}

TEST(Allocations, OnlyABufferIsOneAndOnlyItsLastReleaseIsAFree) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(allocation_callbacks).start(); });
    const Device device;
    EXPECT_EQ(listener.count(), 0U);
    cl_mem buffer = device.new_buffer(64);
    CHECK(clRetainMemObject(buffer));
    CHECK(clReleaseMemObject(buffer));
    EXPECT_EQ(listener.count(), 2U);
    CHECK(clReleaseMemObject(buffer));
    EXPECT_EQ(listener.only("MEMORY_ALLOCATION_FREE exit").as<AllocationData>().address.ptr,
              buffer);
}

}  // namespace
