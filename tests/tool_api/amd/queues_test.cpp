// What follows from tracing kernels inside the runtime's queues, and under its locks.
#include "tool_api/amd/handles.hpp"

#include "amd/programs/hsa_device.hpp"

namespace {

TEST(AmdQueues, AKernelThatAnotherThreadPassesOnKeepsAllThatItsSubmitterGaveIt) {
    Listener then;
    Listener later;
    const Tool tool([&] {
        then.records(kernel_records).start();
        later.records(kernel_records);
    });
    const HsaDevice device;
    hsa_kernel_dispatch_packet_t packet = device.packet_for("slow");
    packet.completion_signal = new_signal(1);
    uint64_t submitter = 0;
    uint64_t index = 0;
    on_threads(1, [&](int) {
        submitter = this_thread();
        then.push(7);
        index = device.write({packet});
        then.pop();
    });
    then.push(8);
    then.stop();
    later.start();
    device.ring_doorbell(index);
    wait_for_zero(packet.completion_signal);
    then.flush();
    later.flush();
    EXPECT_EQ(then.only(kernel_record).thread, submitter);
    EXPECT_EQ(then.only(kernel_record).external, 7U);
    EXPECT_EQ(later.count(), 0U);
}

// The program gets far enough ahead to be made to wait, which must not happen under HIP's locks.
TEST(AmdQueues, AToolThatIsFarBehindCanStillUseTheStreamThatWaitsForIt) {
    constexpr int head_start = 12'000;
    constexpr int launches = 18'000;
    Listener listener;
    std::atomic<bool> has_head_start{false};
    int slow_callbacks = 300;
    hipStream_t stream = nullptr;
    hipEvent_t event = nullptr;
    const Tool tool([&] {
        const auto use_stream = [&](const Event&) {
            has_head_start.wait(false);
            if (slow_callbacks-- <= 0) return;
            spin();
            CHECK(hipEventRecord(event, stream));
        };
        listener.callbacks(kernel_callbacks, use_stream, {ROCPROFILER_KERNEL_DISPATCH_COMPLETE});
    });
    const Workload work;
    stream = work.handles().stream;
    CHECK(hipEventCreateWithFlags(&event, hipEventDisableTiming));
    listener.start();
    work.launch(head_start);
    has_head_start = true;
    has_head_start.notify_all();
    work.run(launches - head_start);
    listener.wait_for(kernel_complete, launches);
    EXPECT_EQ(work.read_counter(), launches);
}

}  // namespace
