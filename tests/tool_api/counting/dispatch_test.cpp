// What dispatch counting gives, and to whom.
#include <algorithm>

#include "tool_api/counting/counting.hpp"

namespace {

void expect_known_counters(const Results& results, const Workload& work) {
    const Values wanted = instances_of(counters_named(work.agent().id, known_counters().dispatch));
    for (const Result& result : results) {
        EXPECT_EQ(instances_in(result.records), wanted);
        EXPECT_GT(first_sum(result.records), 0);
        for (const auto& record : result.records) {
            EXPECT_EQ(record.dispatch_id, result.dispatch.dispatch_info.dispatch_id);
            EXPECT_EQ(record.agent_id.handle, work.agent().id.handle);
            EXPECT_EQ(record.user_data.value, result.user_data);
        }
    }
}

void check_three_dispatches(const std::function<void(Counting&)>& configure) {
    Listener tracing;
    Counting counting;
    const Tool tool([&] {
        tracing.records(kernel_records);
        configure(counting.in_context(tracing.context()));
        counting.start();
    });
    const Workload work;
    tracing.push(41);
    work.run(3);
    tracing.flush();  // includes all that the program has waited for
    counting.flush();

    const Results results = counting.results();
    ASSERT_EQ(user_data_of(results), from_one_to(3));
    expect_known_counters(results, work);
    ASSERT_EQ(tracing.count(kernel_record), 3U);
    for (size_t index = 0; index < results.size(); ++index) {
        const DispatchData& counted = results[index].dispatch;
        const Event event = tracing.events(kernel_record)[index];
        const auto& traced = event.as<KernelRecord>();
        EXPECT_EQ(counted.correlation_id.internal, event.id);
        EXPECT_EQ(counted.correlation_id.external.value, 41U);
        EXPECT_EQ(counted.dispatch_info.dispatch_id, traced.dispatch_info.dispatch_id);
        EXPECT_EQ(counted.dispatch_info.kernel_id, traced.dispatch_info.kernel_id);
        EXPECT_EQ(sizes(counted.dispatch_info.grid_size), sizes(traced.dispatch_info.grid_size));
        EXPECT_EQ(counted.start_timestamp, traced.start_timestamp);
        EXPECT_EQ(counted.end_timestamp, traced.end_timestamp);
        EXPECT_GT(counted.start_timestamp, 0U);
        EXPECT_NE(results[index].heard_on, this_thread());
    }
    EXPECT_EQ(work.read_counter(), 3);
}

TEST(DispatchCounting, ACallbackGetsExactlyTheRequestedCounters) {
    NEEDS_COUNTERS();
    check_three_dispatches([](Counting& counting) { counting.by_callback(); });
}

TEST(DispatchCounting, ABufferGetsExactlyTheRequestedCounters) {
    NEEDS_COUNTERS();
    check_three_dispatches([](Counting& counting) { counting.by_buffer(); });
}

// Of thousands, an even selection.
TEST(DispatchCounting, EveryListedCounterYieldsEveryInstanceThatItAdvertises) {
    NEEDS_COUNTERS();
    Counting counting;
    ConfigId config{};
    counting.choose = [&](auto) { return Counting::Choice{config}; };
    const Tool tool([&] { counting.by_buffer().start(); });
    const Workload work;
    CounterIds listed = listed_counters(work.agent().id);
    const size_t step = listed.size() < 500 ? 1 : listed.size() / 12;
    std::vector<Values> wanted;
    for (size_t index = 0; index < listed.size(); index += step) {
        config = {};
        const auto status =
            rocprofiler_create_counter_config(work.agent().id, &listed[index], 1, &config);
        if (status == ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT) continue;
        EXPECT_OK(status);
        testing::internal::CaptureStderr();
        work.run();
        // The list also has those that only a whole device can count.
        const bool is_refused =
            testing::internal::GetCapturedStderr().find("for a dispatch") != std::string::npos;
        wanted.push_back(is_refused ? Values{} : instances_of({listed[index]}));
    }
    counting.stop();
    counting.flush();
    std::vector<Values> got;
    for (const Result& result : counting.results()) got.push_back(instances_in(result.records));
    EXPECT_GE(std::ranges::count(wanted, false, &Values::empty), 3);
    EXPECT_EQ(got, wanted);
}

TEST(DispatchCounting, EachKernelHasItsOwnCount) {
    SKIP_UNLESS(!known_counters().exact.empty(), "no counter is exact here");
    Counting counting;
    ConfigId config{};
    counting.choose = [&](auto) { return Counting::Choice{config}; };
    const Tool tool([&] { counting.by_callback(); });
    const Workload work;
    config = config_of(work.agent().id, {known_counters().exact});
    counting.start();
    work.run();
    on_threads(4, [&](int) { work.with_new_queue().run(40); });
    counting.stop();
    const Results results = counting.results();
    ASSERT_EQ(results.size(), 161U);
    EXPECT_GT(first_sum(results[0].records), 0);
    for (const Result& result : results) {
        EXPECT_EQ(first_sum(result.records), first_sum(results[0].records));
    }
}

TEST(DispatchCounting, TheToolChoosesOnTheSubmittingThreadAfterEnqueueEnter) {
    NEEDS_COUNTERS();
    Listener tracing;
    Counting counting;
    counting.choose = [&, submitter = this_thread()](const DispatchData& dispatch) {
        EXPECT_EQ(this_thread(), submitter);
        EXPECT_EQ(tracing.count(enqueue_enter), counting.offers());
        EXPECT_EQ(tracing.count(enqueue_exit), counting.offers() - 1);
        EXPECT_EQ(dispatch.start_timestamp + dispatch.end_timestamp, 0U);
        const bool skips = counting.offers() % 2 == 0;
        return skips ? Counting::Choice{} : counting.usual_choice(dispatch.dispatch_info.agent_id);
    };
    const Tool tool([&] {
        tracing.callbacks(kernel_callbacks).start();
        counting.by_callback().start();
    });
    const Workload work;
    work.run(5);
    counting.stop();
    EXPECT_EQ(user_data_of(counting.results()), (Values{1, 3, 5}));
    expect_known_counters(counting.results(), work);
}

TEST(DispatchCounting, TwoSubscribersEachGetOnlyTheirOwn) {
    NEEDS_COUNTERS();
    std::array<Counting, 2> services;
    const Tool tool([&] {
        services[0].by_callback();
        services[1].in_context(services[0].context()).by_buffer();
    });
    const Workload work;
    const std::array names{known_counters().dispatch.front(), known_counters().dispatch.back()};
    for (const size_t index : {0, 1}) {
        const ConfigId config = config_of(work.agent().id, {names[index]});
        services[index].choose = [=](auto) { return Counting::Choice{config, 1 - index}; };
    }
    services[0].start();
    work.launch(2);
    services[0].stop();
    for (const size_t index : {0, 1}) {
        services[index].flush();
        EXPECT_EQ(user_data_of(services[index].results()), Values(2, 1 - index));
        for (const Result& result : services[index].results()) {
            EXPECT_EQ(instances_in(result.records),
                      instances_of(counters_named(work.agent().id, {names[index]})));
        }
    }
}

TEST(DispatchCounting, AnIdRetiresAfterItsCounters) {
    NEEDS_COUNTERS();
    Listener retirements;
    Counting counting;
    const auto has_retired = [&](uint64_t id) {
        return std::ranges::count(values(retirements.events(retirement), &Event::id), id);
    };
    counting.on_result = [&](const Result& result) {
        retirements.flush();
        EXPECT_EQ(has_retired(result.dispatch.correlation_id.internal), 0);
    };
    const Tool tool([&] {
        retirements.records(retirement_records).start();
        counting.by_callback().start();
    });
    const Workload work;
    work.run(10);
    counting.stop();
    ASSERT_EQ(counting.count(), 10U);
    for (const Result& result : counting.results()) {
        wait_until([&] {
            retirements.flush();
            return has_retired(result.dispatch.correlation_id.internal) == 1;
        });
    }
}

TEST(DispatchCounting, AConfigThatIsGoneOrEmptyYieldsNothing) {
    NEEDS_COUNTERS();
    Counting counting;
    ConfigId config{};
    counting.choose = [&](auto) { return Counting::Choice{config}; };
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    config = config_of(work.agent().id, {});
    work.run();
    config = config_of(work.agent().id, known_counters().dispatch);
    EXPECT_OK(rocprofiler_destroy_counter_config(config));
    testing::internal::CaptureStderr();
    work.run();
    counting.stop();
    EXPECT_NE(testing::internal::GetCapturedStderr().find("has destroyed"), std::string::npos);
    EXPECT_EQ(counting.count(), 0U);
    EXPECT_EQ(work.read_counter(), 2);
}

TEST(CounterConfigs, CollapseDuplicatesAndExtendAnEarlierOne) {
    NEEDS_COUNTERS();
    Counting counting;
    ConfigId config{};
    counting.choose = [&](auto) { return Counting::Choice{config}; };
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    const Names& names = known_counters().dispatch;
    const ConfigId first = config = config_of(work.agent().id, {names[0], names[0]});
    CounterIds all = counters_named(work.agent().id, names);
    EXPECT_OK(rocprofiler_create_counter_config(work.agent().id, &all[1], all.size() - 1, &config));
    EXPECT_NE(config.handle, first.handle);
    work.launch();
    counting.stop();
    ASSERT_EQ(counting.count(), 1U);
    expect_known_counters(counting.results(), work);
}

TEST(CounterConfigs, AreRefusedWithTheCause) {
    NEEDS_COUNTERS();
    const Tool tool;
    const Workload work;
    const auto create = [](rocprofiler_agent_id_t agent, CounterIds ids) {
        ConfigId config{};
        const auto status =
            rocprofiler_create_counter_config(agent, ids.data(), ids.size(), &config);
        EXPECT_EQ(config.handle, 0U);
        return status;
    };
    const auto agent = work.agent().id;
    const CounterIds known = counters_named(agent, known_counters().dispatch);
    EXPECT_ERROR(create({999}, known), AGENT_NOT_FOUND);
    EXPECT_ERROR(create(agent, {{0xffff}}), COUNTER_NOT_FOUND);
    EXPECT_ERROR(create(host_agent().id, known), AGENT_ARCH_NOT_SUPPORTED);
    EXPECT_ERROR(rocprofiler_create_counter_config(agent, nullptr, 0, nullptr), INVALID_ARGUMENT);
    EXPECT_OK(rocprofiler_destroy_counter_config({12345}));
    if (known_counters().too_many.empty()) return;
    EXPECT_ERROR(create(agent, counters_named(agent, known_counters().too_many)), EXCEEDS_HW_LIMIT);
}

TEST(DispatchCounting, ServicesAreRefusedWithTheCause) {
    NEEDS_COUNTERS();
    Counting first;
    Counting second;
    Counting whole;
    const auto choose = [](DispatchData, ConfigId*, rocprofiler_user_data_t*, void*) {};
    const auto by_buffer = rocprofiler_configure_buffer_dispatch_counting_service;
    const auto set_agents = rocprofiler_dispatch_counting_service_set_agents;
    const Tool tool([&] {
        first.by_buffer();
        second.by_callback();
        whole.buffer();
    });
    const Workload work;
    const auto agent = work.agent().id;
    whole.whole_device(agent);
    EXPECT_ERROR(by_buffer({99}, first.buffer(), choose, nullptr), CONTEXT_INVALID);
    EXPECT_ERROR(by_buffer(first.context(), {0}, choose, nullptr), BUFFER_NOT_FOUND);
    EXPECT_ERROR(by_buffer(first.context(), first.buffer(), nullptr, nullptr), INVALID_ARGUMENT);
    EXPECT_ERROR(by_buffer(whole.context(), first.buffer(), choose, nullptr),
                 AGENT_DISPATCH_CONFLICT);

    const rocprofiler_agent_id_t unknown{999};
    EXPECT_ERROR(set_agents(whole.context(), &agent, 1), CONTEXT_NOT_FOUND);
    EXPECT_ERROR(set_agents(first.context(), nullptr, 1), INVALID_ARGUMENT);
    EXPECT_ERROR(set_agents(first.context(), &unknown, 1), AGENT_NOT_FOUND);
    EXPECT_OK(set_agents(first.context(), &agent, 1));
    first.start();
    EXPECT_ERROR(set_agents(first.context(), nullptr, 0), CONFIGURATION_LOCKED);
    EXPECT_ERROR(rocprofiler_start_context(second.context()), CONTEXT_CONFLICT);
    EXPECT_FALSE(is_active(second.context()));
    EXPECT_OK(set_agents(second.context(), &host_agent().id, 1));
    second.start();
    work.launch();
    first.stop();
    EXPECT_EQ(first.offers(), 1U);
    EXPECT_EQ(second.offers(), 0U);
}

}  // namespace
