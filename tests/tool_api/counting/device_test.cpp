// Counters of a whole agent.
#include "tool_api/counting/counting.hpp"

namespace {

#define NEEDS_DEVICE_COUNTERS() \
    SKIP_UNLESS(!known_counters().device.empty(), "this device has no counters")

constexpr auto synchronous = ROCPROFILER_COUNTER_FLAG_NONE;
constexpr auto asynchronous = ROCPROFILER_COUNTER_FLAG_ASYNC;
constexpr auto sample_into = rocprofiler_sample_device_counting_service;

Values known_instances(const Workload& work) {
    return instances_of(counters_named(work.agent().id, known_counters().device));
}

CounterRecords sample(Counting& counting, uint64_t user_data = 0) {
    CounterRecords records(10'000);
    size_t count = records.size();
    EXPECT_OK(sample_into(counting.context(), {user_data}, synchronous, records.data(), &count));
    records.resize(count);
    return records;
}

CounterRecords buffered(const Counting& counting) {
    counting.flush();
    CounterRecords records;
    for (const Result& result : counting.results()) records.push_back(result.records.at(0));
    return records;
}

TEST(DeviceCounting, ASampleFillsTheArrayAndTheBufferWithExactlyTheRequestedCounters) {
    NEEDS_DEVICE_COUNTERS();
    Counting counting;
    const Tool tool([&] { counting.buffer(); });
    const Workload work;
    counting.whole_device(work.agent().id).start();
    work.run(5);
    const CounterRecords records = sample(counting, 7);
    EXPECT_EQ(instances_in(records), known_instances(work));
    EXPECT_GT(first_sum(records), 0);
    for (const auto& record : records) {
        EXPECT_EQ(record.dispatch_id, 0U);
        EXPECT_EQ(record.user_data.value, 7U);
        EXPECT_EQ(record.agent_id.handle, work.agent().id.handle);
    }
    EXPECT_EQ(instances_in(buffered(counting)), known_instances(work));
    EXPECT_EQ(first_sum(buffered(counting)), first_sum(records));
}

TEST(DeviceCounting, AStopWaitsForAsynchronousSamples) {
    NEEDS_DEVICE_COUNTERS();
    Counting counting;
    const Tool tool([&] { counting.buffer(); });
    const Workload work;
    counting.whole_device(work.agent().id).start();
    work.run(5);
    Values instances;
    Values user_data;
    for (const uint64_t number : from_one_to(10)) {
        EXPECT_OK(sample_into(counting.context(), {number}, asynchronous, nullptr, nullptr));
        for (const uint64_t instance : known_instances(work)) {
            instances.push_back(instance);
            user_data.push_back(number);
        }
    }
    counting.stop();
    counting.start();  // the hardware is free again
    EXPECT_EQ(instances_in(buffered(counting)), instances);
    EXPECT_EQ(user_data_of(counting.results()), user_data);
    EXPECT_GT(first_sum(buffered(counting)), 0);
}

TEST(DeviceCounting, CountsRunOnFromEachStart) {
    NEEDS_DEVICE_COUNTERS();
    Counting counting;
    const Tool tool([&] { counting.buffer(); });
    const Workload work;
    counting.whole_device(work.agent().id).start();
    double total = 0;
    for (int round = 0; round < 3; ++round) {
        work.run(500);
        const double before = std::exchange(total, first_sum(sample(counting)));
        EXPECT_GT(total, before);
        EXPECT_GE(first_sum(sample(counting)), total);
    }
    counting.stop();
    counting.start();
    EXPECT_LT(first_sum(sample(counting)), total);
    EXPECT_EQ(counting.offers(), 2U);
}

TEST(DeviceCounting, SerializesNothing) {
    NEEDS_DEVICE_COUNTERS();
    Counting counting;
    const Tool tool([&] { counting.buffer(); });
    const Workload work;
    const Workload other = work.with_new_queue();
    counting.whole_device(work.agent().id).start();
    Latch latch;
    latch.launch_on(work);
    latch.launch_on(other);
    wait_until([&] { return latch.arrivals() == 2; });
    EXPECT_EQ(instances_in(sample(counting)), known_instances(work));
    latch.open();
    work.finish();
    other.finish();
}

TEST(DeviceCounting, MayBeStartedInInitializeAndLeftRunningAtExit) {
    NEEDS_DEVICE_COUNTERS();
    Counting counting;
    const auto initialize = [&] {
        const auto* first_device = list_agents().at(1);
        const auto status =
            rocprofiler_start_context(counting.whole_device(first_device->id).context());
        EXPECT_TRUE(status == ROCPROFILER_STATUS_SUCCESS ||
                    status == ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED);
        EXPECT_TRUE(is_active(counting.context()));
    };
    check_at_exit([] {});
    const Tool tool(initialize, [&] {
        EXPECT_ERROR(sample_into(counting.context(), {}, synchronous, nullptr, nullptr), FINALIZED);
    });
    const Workload work;
    work.run(5);
    EXPECT_GT(first_sum(sample(counting)), 0);
    work.launch(5);
    std::exit(0);
}

TEST(DeviceCounting, SamplesAreRefusedWithTheCause) {
    NEEDS_DEVICE_COUNTERS();
    Listener without_service;
    Counting counting;
    const Tool tool([&] {
        without_service.start();
        counting.buffer();
    });
    const Workload work;
    const auto context = counting.whole_device(work.agent().id).context();
    rocprofiler_counter_record_t record{};
    size_t count = 0;
    EXPECT_ERROR(sample_into({0}, {}, synchronous, nullptr, nullptr), CONTEXT_NOT_FOUND);
    EXPECT_ERROR(sample_into({99}, {}, synchronous, nullptr, nullptr), CONTEXT_NOT_STARTED);
    EXPECT_ERROR(sample_into(context, {}, synchronous, nullptr, nullptr), CONTEXT_NOT_STARTED);
    EXPECT_ERROR(sample_into(without_service.context(), {}, synchronous, nullptr, nullptr),
                 CONTEXT_INVALID);
    counting.start();
    EXPECT_ERROR(sample_into(context, {}, asynchronous, &record, &count), INVALID_ARGUMENT);
    EXPECT_ERROR(sample_into(context, {}, synchronous, &record, nullptr), INVALID_ARGUMENT);
    EXPECT_ERROR(sample_into(context, {}, synchronous, &record, &count), OUT_OF_RESOURCES);
    count = 1;
    EXPECT_ERROR(sample_into(context, {}, synchronous, &record, &count), OUT_OF_RESOURCES);
    EXPECT_EQ(count, known_instances(work).size());
    EXPECT_EQ(buffered(counting).size(), 0U);
}

TEST(DeviceCounting, ServicesAndConfigsAreRefusedWithTheCause) {
    NEEDS_DEVICE_COUNTERS();
    Counting per_dispatch;
    Counting counting;
    const Tool tool([&] {
        per_dispatch.by_callback();
        counting.context();
    });
    const Workload work;
    static ConfigId config;
    static rocprofiler_device_counting_agent_cb_t kept_setter = nullptr;
    config = config_of(work.agent().id, known_counters().device);
    const auto choose = [](rocprofiler_context_id_t context, rocprofiler_agent_id_t,
                           rocprofiler_device_counting_agent_cb_t set_config, void*) {
        kept_setter = set_config;
        EXPECT_ERROR(set_config({99}, config), CONTEXT_INVALID);
        EXPECT_ERROR(set_config(context, {99}), PROFILE_NOT_FOUND);
        EXPECT_ERROR(set_config(context, config), AGENT_MISMATCH);
    };
    const auto configure = [&](rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer,
                               rocprofiler_agent_id_t agent) {
        return rocprofiler_configure_device_counting_service(context, buffer, agent, choose,
                                                             nullptr);
    };
    const auto host = host_agent().id;
    EXPECT_ERROR(configure({99}, {}, host), CONTEXT_INVALID);
    EXPECT_ERROR(configure(per_dispatch.context(), {}, host), AGENT_DISPATCH_CONFLICT);
    EXPECT_ERROR(configure(counting.context(), {99}, host), BUFFER_NOT_FOUND);
    EXPECT_ERROR(configure(counting.context(), {}, {999}), AGENT_NOT_FOUND);
    EXPECT_OK(configure(counting.context(), {}, host));
    EXPECT_ERROR(configure(counting.context(), {}, host), INVALID_ARGUMENT);
    counting.start();
    ASSERT_NE(kept_setter, nullptr);
    EXPECT_ERROR(kept_setter(counting.context(), config), CONFIGURATION_LOCKED);
    EXPECT_EQ(sample(counting).size(), 0U);  // the agent was left unset
}

}  // namespace
