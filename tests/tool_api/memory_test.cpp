// Copies and allocations.
#include "tool_api/workload.hpp"

namespace {

using CopyData = rocprofiler_callback_tracing_memory_copy_data_t;
using CopyRecord = rocprofiler_buffer_tracing_memory_copy_record_t;
using AllocationData = rocprofiler_callback_tracing_memory_allocation_data_t;
using AllocationRecord = rocprofiler_buffer_tracing_memory_allocation_record_t;

constexpr const char* write_enter = "MEMORY_COPY_HOST_TO_DEVICE enter";
constexpr const char* write_exit = "MEMORY_COPY_HOST_TO_DEVICE exit";
constexpr const char* write_record = "MEMORY_COPY_HOST_TO_DEVICE record";

uint64_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }

// Bytes, then the agent and address of the source, then those of the destination.
template <typename Copy>
Values contents(const Event& event) {
    const auto& copy = event.as<Copy>();
    return {copy.bytes, copy.src_agent_id.handle, copy.src_address.value, copy.dst_agent_id.handle,
            copy.dst_address.value};
}

TEST(Copies, EnterAtSubmissionAndExitWithTimesAtCompletion) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(copy_callbacks, [](const Event& event) { *event.kept = 5; });
        listener.records(copy_records).start();
    });
    const Workload work;
    cl_event gate = work.new_gate();
    const uint64_t before_ns = now_ns();
    work.write(100, gate);
    CHECK(clFlush(work.queue));
    listener.stop();
    listener.flush();
    EXPECT_EQ(listener.names(), Names{write_enter});
    open_gate(gate);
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

TEST(Copies, HaveTheirDirectionAgentsAndAddressesInEveryPhase) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(copy_callbacks).records(copy_records).start(); });
    const Workload work;
    cl_mem from = work.scratch;
    cl_mem to = work.new_buffer(4096);
    std::array<char, 4096> memory{};
    CHECK(clEnqueueWriteBuffer(work.queue, from, CL_FALSE, 0, 1001, &memory, 0, nullptr, nullptr));
    CHECK(clEnqueueCopyBuffer(work.queue, from, to, 0, 0, 1002, 0, nullptr, nullptr));
    CHECK(clEnqueueFillBuffer(work.queue, to, &memory, 4, 0, 1004, 0, nullptr, nullptr));
    CHECK(clEnqueueReadBuffer(work.queue, to, CL_TRUE, 0, 1003, &memory, 0, nullptr, nullptr));
    listener.flush();

    const auto expect = [&](const std::string& direction, const Values& expected) {
        const std::string name = "MEMORY_COPY_" + direction;
        EXPECT_EQ(contents<CopyData>(listener.only(name + " enter")), expected) << name;
        EXPECT_EQ(contents<CopyData>(listener.only(name + " exit")), expected) << name;
        EXPECT_EQ(contents<CopyRecord>(listener.only(name + " record")), expected) << name;
    };
    const uint64_t host = host_agent().id.handle;
    const uint64_t device = agent_of(work).id.handle;
    expect("HOST_TO_DEVICE", {1001, host, number(&memory), device, number(from)});
    expect("DEVICE_TO_DEVICE", {1002, device, number(from), device, number(to)});
    expect("DEVICE_TO_HOST", {1003, device, number(to), host, number(&memory)});
    EXPECT_EQ(listener.count(), 9U);  // nothing of the fill
}

TEST(Copies, AFilterSelectsDirections) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(copy_callbacks, {}, {ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE});
        listener.records(copy_records, {ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST}).start();
    });
    const Workload work;
    work.write(8);
    work.first_number(work.counter);
    listener.flush();
    EXPECT_EQ(listener.names(),
              (Names{write_enter, write_exit, "MEMORY_COPY_DEVICE_TO_HOST record"}));
}

TEST(Copies, ARefusedOneExitsWithoutTimesOrARecord) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(copy_callbacks).records(copy_records).start(); });
    const Workload work;
    const std::array<char, 8> too_much{};
    EXPECT_EQ(clEnqueueWriteBuffer(work.queue, work.counter, CL_TRUE, 0, sizeof too_much, &too_much,
                                   0, nullptr, nullptr),
              CL_INVALID_VALUE);
    listener.flush();
    EXPECT_EQ(listener.names(), (Names{write_enter, write_exit}));
    EXPECT_EQ(listener.only(write_exit).as<CopyData>().end_timestamp, 0U);
}

TEST(Allocations, HaveTheirAgentAndSizeAndAtExitTheirAddress) {
    Listener listener;
    const Tool tool(
        [&] { listener.callbacks(allocation_callbacks).records(allocation_records).start(); });
    const Device device;
    const uint64_t before_ns = now_ns();
    cl_mem buffer = device.new_buffer(12345);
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
    const uint64_t agent = agent_of(device).id.handle;
    EXPECT_EQ(described(events[0].as<AllocationData>()), (Values{agent, 12345, 0}));
    EXPECT_EQ(described(events[1].as<AllocationData>()), (Values{agent, 12345, number(buffer)}));
    EXPECT_EQ(described(events[2].as<AllocationRecord>()), (Values{agent, 12345, number(buffer)}));
    EXPECT_EQ(values(events, &Event::id), Values(3, 1));
    EXPECT_EQ(events[1].heard_on, this_thread());
    EXPECT_LE(before_ns, events[2].start_ns);
    EXPECT_LE(events[2].end_ns, after_ns);
}

TEST(Allocations, TheLastReleaseIsAFreeWithOnlyTheAddress) {
    Listener listener;
    const Tool tool([&] {
        const Operations frees{ROCPROFILER_MEMORY_ALLOCATION_FREE};
        listener.callbacks(allocation_callbacks, {}, frees).records(allocation_records, frees);
        listener.start();
    });
    const Device device;
    cl_mem buffer = device.new_buffer(64);
    CHECK(clRetainMemObject(buffer));
    CHECK(clReleaseMemObject(buffer));
    EXPECT_EQ(listener.count(), 0U);
    CHECK(clReleaseMemObject(buffer));
    listener.flush();

    ASSERT_EQ(listener.names(),
              (Names{"MEMORY_ALLOCATION_FREE enter", "MEMORY_ALLOCATION_FREE exit",
                     "MEMORY_ALLOCATION_FREE record"}));
    const Events events = listener.events();
    EXPECT_EQ(events[0].as<AllocationData>().address.ptr, buffer);
    EXPECT_EQ(events[2].as<AllocationRecord>().address.ptr, buffer);
    EXPECT_EQ(events[2].as<AllocationRecord>().allocation_size, 0U);
}

}  // namespace
