// Kernels, copies, allocations and scratch memory in the forms that only AMD's runtimes have.
#include <array>

#include "tool_api/amd/handles.hpp"

namespace {

using ScratchData = rocprofiler_callback_tracing_scratch_memory_data_t;
using ScratchRecord = rocprofiler_buffer_tracing_scratch_memory_record_t;

TEST(AmdDispatches, ALaunchThatHipRefusesIsOnlyACall) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(call_callbacks).callbacks(kernel_callbacks).records(retirement_records);
    });
    const Workload work;
    listener.start();
    EXPECT_NE(hipModuleLaunchKernel(work.handles().increment, 1, 1, 1, 4096, 1, 1, 0,
                                    work.handles().stream, nullptr, nullptr),
              hipSuccess);
    listener.flush();
    EXPECT_EQ(listener.names(), (Names{api.launch.enter(), api.launch.exit(), retirement}));
}

// They need more signals than the driver has events, 4,096, yet fit in their queues.
TEST(AmdDispatches, ThousandsBehindHeldOnesNeitherRunOutOfSignalsNorHideAFinishedOne) {
    constexpr int count = 2500;
    Listener listener;
    const Tool tool([&] { listener.records(kernel_records).start(); });
    const Workload work;
    const std::array stuck{work.with_new_queue(), work.with_new_queue()};
    const std::array gates{stuck[0].launch_held(), stuck[1].launch_held()};
    for (const Workload& each : stuck) each.launch(count);
    work.run();
    listener.flush();
    EXPECT_EQ(listener.only(kernel_record).id, 2 * count + 3U);
    for (const Gate& gate : gates) gate.open();
    for (const Workload& each : stuck) EXPECT_EQ(each.read_counter(), count);
    listener.flush();
    EXPECT_EQ(listener.count(kernel_record), 2 * count + 3U);
}

TEST(AmdDispatches, InFlightOnPerThreadStreamsAtExitAreDeliveredBeforeFinalize) {
    Listener listener;
    int runs = 0;
    check_at_exit([&] { EXPECT_EQ(runs, 1); });
    const Tool tool([&] { listener.records(kernel_records).records(retirement_records).start(); },
                    [&] {
                        ++runs;
                        listener.flush();
                        EXPECT_EQ(listener.count(kernel_record), 15U);
                        EXPECT_EQ(listener.count(retirement), 15U);
                    });
    const KernelLibrary& kernels = load_kernel_library();
    stand_in::set_body(occupy_name, spin);
    const auto launch_five = [&](int) {
        for (int count = 0; count < 5; ++count) kernels.launch_occupy(1, 1, 0, hipStreamPerThread);
    };
    on_threads(2, launch_five);
    launch_five(0);
    std::exit(0);
}

TEST(AmdCopies, HaveTheirDirectionAgentsAndAddressesInEveryPhase) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(copy_callbacks).records(copy_records).start(); });
    const Workload work;
    const Handles& hip = work.handles();
    work.write(1001);
    work.read_counter();
    const std::vector<hsa_agent_t> agents = hsa_agents();
    const HsaCopy across(agents[2], agents[1]);
    CHECK(across.submit());
    across.wait();
    listener.flush();

    const uint64_t host = host_agent().id.handle;
    const uint64_t first = agent_of_device(0).id.handle;
    const uint64_t second = agent_of_device(1).id.handle;
    expect_copy(listener, "HOST_TO_DEVICE",
                {1001, host, number(hip.pinned), first, number(hip.scratch)});
    expect_copy(listener, "DEVICE_TO_HOST",
                {4, first, number(hip.counter), host, number(hip.pinned)});
    expect_copy(listener, "DEVICE_TO_DEVICE",
                {HsaCopy::size_bytes, second, number(across.source), first, number(across.target)});
    EXPECT_EQ(listener.count(), 9U);
}

TEST(AmdCopies, WithinADeviceAreDispatches) {
    Listener listener;
    const Tool tool([&] {
        listener.records(call_records, {api.write.id})
            .records(copy_records)
            .records(kernel_records);
    });
    const Workload work;
    const Handles& hip = work.handles();
    work.run(3);
    listener.start();
    CHECK(hipMemcpyAsync(hip.scratch, hip.counter, 4, hipMemcpyDeviceToDevice, hip.stream));
    work.finish();
    listener.flush();
    EXPECT_EQ(listener.count(), 2U);
    EXPECT_EQ(listener.only(kernel_record).id, listener.only(api.write.record()).id);
}

TEST(AmdCopies, ARefusedOneExitsWithoutTimesOrARecordAndLeavesItsSignalAlone) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(copy_callbacks).records(copy_records).start(); });
    const std::vector<hsa_agent_t> agents = hsa_agents();
    HsaCopy copy(agents[0], agents[1]);
    copy.source = nullptr;
    EXPECT_EQ(copy.submit(), HSA_STATUS_ERROR_INVALID_ARGUMENT);
    listener.flush();
    EXPECT_EQ(listener.names(), (Names{write_enter, write_exit}));
    EXPECT_EQ(listener.only(write_exit).as<CopyData>().end_timestamp, 0U);
    EXPECT_EQ(hsa_signal_load_relaxed(copy.done), 1);
}

TEST(AmdAllocations, BelongToTheAgentThatHasTheMemory) {
    Listener listener;
    const Tool tool([&] { listener.records(allocation_records); });
    const Workload work;
    CHECK(hipSetDevice(1));
    work.allocate(1).release();  // HIP's own allocations for this device
    listener.start();
    const DeviceMemory on_second = work.allocate(1001);
    void* on_host = nullptr;
    CHECK(hipHostMalloc(&on_host, 1002, hipHostMallocDefault));
    listener.flush();

    std::vector<Values> recorded;
    for (const Event& event : listener.events()) {
        const auto& record = event.as<AllocationRecord>();
        recorded.push_back({record.agent_id.handle, record.allocation_size, record.address.value});
    }
    EXPECT_EQ(recorded,
              (std::vector<Values>{{agent_of_device(1).id.handle, 1001, on_second.address},
                                   {host_agent().id.handle, 1002, number(on_host)}}));
}

TEST(AmdAllocations, ARefusedOneExitsWithoutTimesOrARecord) {
    Listener listener;
    const Tool tool(
        [&] { listener.callbacks(allocation_callbacks).records(allocation_records).start(); });
    void* memory = nullptr;
    EXPECT_NE(
        hsa_amd_memory_pool_allocate(first_pool_of(hsa_agents().at(1)), 1UL << 50, 0, &memory),
        HSA_STATUS_SUCCESS);
    listener.flush();
    ASSERT_EQ(listener.names(),
              (Names{"MEMORY_ALLOCATION_ALLOCATE enter", "MEMORY_ALLOCATION_ALLOCATE exit"}));
    EXPECT_EQ(listener.events().back().as<AllocationData>().end_timestamp, 0U);
    EXPECT_EQ(listener.events().back().as<AllocationData>().address.value, 0U);
}

// The grid needs so much that ROCr takes it back after the one dispatch.
TEST(ScratchMemory, IsAllocatedAndFreedForTheQueueOfAKernelThatSpills) {
    Listener listener;
    Listener kernels;
    const Tool tool([&] {
        listener.callbacks(ROCPROFILER_CALLBACK_TRACING_SCRATCH_MEMORY,
                           [](const Event& event) { *event.kept = 5; });
        listener.buffer({.watermark_bytes = 0}).records(ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY);
        listener.start();
        kernels.records(kernel_records).start();
    });
    void* no_values = nullptr;
    std::array<void*, 1> arguments{&no_values};
    CHECK(hipLaunchKernel(load_kernel_library().spill, 1024, 64, arguments.data(), 0, nullptr));
    CHECK(hipDeviceSynchronize());
    kernels.flush();
    const auto dispatch = kernels.only(kernel_record).as<KernelRecord>().dispatch_info;
    EXPECT_GE(dispatch.private_segment_size, 4096 * sizeof(int));
    if (hip_major_version() < 6) GTEST_SKIP() << "this ROCr has no scratch events";

    listener.wait_for("SCRATCH_MEMORY_FREE record", 1);
    EXPECT_EQ(listener.count(), 6U);
    for (const std::string name : {"SCRATCH_MEMORY_ALLOC", "SCRATCH_MEMORY_FREE"}) {
        const Events events{listener.only(name + " enter"), listener.only(name + " exit"),
                            listener.only(name + " record")};
        EXPECT_EQ(values(events, &Event::id), Values(3, events[0].id));
        EXPECT_EQ(values(events, &Event::user_data), (Values{0, 5, 0}));
        const auto expect_of_the_queue = [&](const auto& data) {
            EXPECT_EQ(data.agent_id.handle, dispatch.agent_id.handle);
            EXPECT_EQ(data.queue_id.handle, dispatch.queue_id.handle);
        };
        expect_of_the_queue(events[0].as<ScratchData>());
        expect_of_the_queue(events[1].as<ScratchData>());
        expect_of_the_queue(events[2].as<ScratchRecord>());
        EXPECT_EQ(events[2].as<ScratchRecord>().flags, ROCPROFILER_SCRATCH_ALLOC_FLAG_USE_ONCE);
        EXPECT_LT(events[2].start_ns, events[2].end_ns);
    }
    const auto end = listener.only("SCRATCH_MEMORY_ALLOC exit").as<ScratchData>().args.alloc_end;
    const Event record = listener.only("SCRATCH_MEMORY_ALLOC record");
    EXPECT_GT(end.num_slots, 0U);
    EXPECT_GE(end.size, end.num_slots * 64 * dispatch.private_segment_size);
    EXPECT_EQ(record.as<ScratchRecord>().allocation_size, end.size);
}

TEST(AmdAgents, HaveThePropertiesThatHipAndHsaReport) {
    for (const int device : {0, 1}) {
        const rocprofiler_agent_t& agent = agent_of_device(device);
        const auto attribute = [device](hipDeviceAttribute_t name) {
            int value = 0;
            CHECK(hipDeviceGetAttribute(&value, name, device));
            return static_cast<uint32_t>(value);
        };
        EXPECT_EQ(agent.logical_node_type_id, device);
        EXPECT_EQ(agent.cu_count, attribute(hipDeviceAttributeMultiprocessorCount));
        EXPECT_EQ(agent.wave_front_size, attribute(hipDeviceAttributeWarpSize));
        EXPECT_EQ(agent.workgroup_max_size, attribute(hipDeviceAttributeMaxThreadsPerBlock));
        EXPECT_EQ(agent.max_engine_clk_fcompute * 1000, attribute(hipDeviceAttributeClockRate));
        EXPECT_EQ(agent.lds_size_in_kb * 1024,
                  attribute(hipDeviceAttributeMaxSharedMemoryPerBlock));
        std::array<char, 64> name{};
        CHECK(hsa_agent_get_info(hsa_agents().at(1 + device), HSA_AGENT_INFO_NAME, name.data()));
        EXPECT_STREQ(agent.name, name.data());
    }
}

}  // namespace
