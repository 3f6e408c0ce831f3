// Copies and allocations.
#include "tool_api/workload.hpp"

namespace {

TEST(Copies, EnterAtSubmissionAndExitWithTimesAtCompletion) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(copy_callbacks, [](const Event& event) { *event.kept = 5; });
        listener.records(copy_records).start();
    });
    const Workload work;
    const uint64_t before_ns = now_ns();
    const Gate gate = work.write_held(100);
    listener.stop();
    listener.flush();
    EXPECT_EQ(listener.names(), Names{write_enter});
    gate.open();
    listener.wait_for(write_exit, 1);
    work.finish();
    listener.flush();

    ASSERT_EQ(listener.names(), (Names{write_enter, write_exit, write_record}));
    const Events events = listener.events();
    EXPECT_EQ(values(events, &Event::id), Values(3, 1));
    EXPECT_EQ(values(events, &Event::thread), Values(3, this_thread()));
    EXPECT_EQ(values(events, &Event::user_data), (Values{0, 5, 0}));
    EXPECT_EQ(events[0].heard_on, this_thread());
    EXPECT_NE(events[1].heard_on, this_thread());
    EXPECT_EQ(events[0].as<CopyData>().end_timestamp, 0U);
    EXPECT_EQ(events[1].as<CopyData>().start_timestamp, events[2].start_ns);
    EXPECT_EQ(events[1].as<CopyData>().end_timestamp, events[2].end_ns);
    EXPECT_LE(before_ns, events[2].start_ns);
    EXPECT_LE(events[2].end_ns, now_ns());
}

TEST(Copies, AFilterSelectsDirections) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(copy_callbacks, {}, {ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE});
        listener.records(copy_records, {ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST}).start();
    });
    const Workload work;
    work.write(8);
    work.read_counter();
    listener.flush();
    EXPECT_EQ(listener.names(),
              (Names{write_enter, write_exit, "MEMORY_COPY_DEVICE_TO_HOST record"}));
}

TEST(Allocations, HaveTheirAgentAndSizeAndAtExitTheirAddress) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(allocation_callbacks).records(allocation_records); });
    const Workload work;
    listener.start();
    const uint64_t before_ns = now_ns();
    const uint64_t address = work.allocate(12345).address;
    const uint64_t after_ns = now_ns();
    listener.flush();

    ASSERT_EQ(listener.names(),
              (Names{"MEMORY_ALLOCATION_ALLOCATE enter", "MEMORY_ALLOCATION_ALLOCATE exit",
                     "MEMORY_ALLOCATION_ALLOCATE record"}));
    const Events events = listener.events();
    const auto described = [](const auto& allocation) {
        return Values{allocation.agent_id.handle, allocation.allocation_size,
                      allocation.address.value};
    };
    const uint64_t agent = work.agent().id.handle;
    EXPECT_EQ(described(events[0].as<AllocationData>()), (Values{agent, 12345, 0}));
    EXPECT_EQ(described(events[1].as<AllocationData>()), (Values{agent, 12345, address}));
    EXPECT_EQ(described(events[2].as<AllocationRecord>()), (Values{agent, 12345, address}));
    EXPECT_EQ(values(events, &Event::id), Values(3, 1));
    EXPECT_EQ(events[1].heard_on, this_thread());
    EXPECT_LE(before_ns, events[2].start_ns);
    EXPECT_LE(events[2].end_ns, after_ns);
}

TEST(Allocations, AFreeHasOnlyTheAddress) {
    Listener listener;
    const Tool tool([&] {
        const Operations frees{ROCPROFILER_MEMORY_ALLOCATION_FREE};
        listener.callbacks(allocation_callbacks, {}, frees).records(allocation_records, frees);
    });
    const Workload work;
    listener.start();
    const DeviceMemory memory = work.allocate(64);
    EXPECT_EQ(listener.count(), 0U);
    memory.release();
    listener.flush();

    ASSERT_EQ(listener.names(),
              (Names{"MEMORY_ALLOCATION_FREE enter", "MEMORY_ALLOCATION_FREE exit",
                     "MEMORY_ALLOCATION_FREE record"}));
    const Events events = listener.events();
    EXPECT_EQ(events[0].as<AllocationData>().address.value, memory.address);
    EXPECT_EQ(events[2].as<AllocationRecord>().address.value, memory.address);
    EXPECT_EQ(events[2].as<AllocationRecord>().allocation_size, 0U);
}

}  // namespace
