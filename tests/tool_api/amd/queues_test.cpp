// What follows from tracing kernels inside the runtime's queues, and under its locks.
#include <algorithm>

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

// A turn can run out while its thread has no core, so a few may stray.
TEST(AmdQueues, ThreadsThatShareOneHearOfTheirOwnKernels) {
    constexpr int thread_count = 8;
    constexpr int launches = 1000;
    Listener listener;
    const Tool tool(
        [&] { listener.callbacks(kernel_callbacks, {}, {ROCPROFILER_KERNEL_DISPATCH_ENQUEUE}); });
    const Workload work;
    std::vector<Workload> lanes;
    while (lanes.size() < thread_count) lanes.push_back(work.with_new_queue());
    listener.start();
    on_threads(thread_count, [&](int index) { lanes[index].run(launches); });
    const Events heard = listener.events(enqueue_enter);
    EXPECT_EQ(heard.size(), size_t{thread_count} * launches);
    const auto has_strayed = [](const Event& event) { return event.heard_on != event.thread; };
    EXPECT_LE(std::ranges::count_if(heard, has_strayed), 40);
}

// No GPU at hand makes ROCr reclaim, so the test reports it through ROCr's table as ROCr would.
TEST(AmdQueues, AReclaimOfScratchMemoryIsReported) {
    struct Table {
        uint32_t version[4];
        void* entries[6];
    };
    struct ScratchEvent {
        uint32_t kind;
        const hsa_queue_t* queue;
        uint32_t flags;
    };
    Listener listener;
    const Table* root = nullptr;
    const Tool tool([&] {
        const auto keep = [](rocprofiler_intercept_table_t, uint64_t, uint64_t, void** tables,
                             uint64_t, void* place) { *static_cast<void**>(place) = tables[0]; };
        EXPECT_OK(rocprofiler_at_intercept_table_registration(keep, ROCPROFILER_HSA_TABLE, &root));
        listener.records(ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY).start();
    });
    const HsaDevice device;
    if (hip_major_version() < 6) GTEST_SKIP() << "this ROCr has no scratch events";
    const auto* callbacks = static_cast<const Table*>(root->entries[4]);
    for (const uint32_t kind : {5, 6}) {
        const ScratchEvent event{kind, device.queue, ROCPROFILER_SCRATCH_ALLOC_FLAG_ALT};
        CHECK(reinterpret_cast<hsa_status_t (*)(const ScratchEvent*)>(callbacks->entries[kind - 1])(
            &event));
    }
    listener.flush();
    const Event record = listener.only("SCRATCH_MEMORY_ASYNC_RECLAIM record");
    EXPECT_EQ(record.as<rocprofiler_buffer_tracing_scratch_memory_record_t>().flags,
              ROCPROFILER_SCRATCH_ALLOC_FLAG_ALT);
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
