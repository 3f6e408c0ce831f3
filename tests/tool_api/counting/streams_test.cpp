// Counters over time (SPM).
#include <rocprofiler-sdk/spm.h>

#include <algorithm>
#include <latch>
#include <span>

#include "tool_api/counting/counting.hpp"

namespace {

constexpr uint64_t data_flag = ROCPROFILER_SPM_RECORD_FLAG_DATA;
constexpr uint64_t loss = ROCPROFILER_SPM_RECORD_FLAG_DATA_LOSS;
constexpr uint64_t end = ROCPROFILER_SPM_RECORD_FLAG_DISPATCH_END;

Results of_dispatch(const Counting& counting, uint64_t id) {
    Results batches = counting.results();
    std::erase_if(batches, [=](auto& at) { return at.dispatch.dispatch_info.dispatch_id != id; });
    return batches;
}

// Whole samples of the known counters, one after the other, and then the end.
void expect_whole_stream(const Results& batches, const Workload& work) {
    ASSERT_GE(batches.size(), 2U);
    EXPECT_EQ(batches.back().flags, end);
    EXPECT_TRUE(batches.back().records.empty());
    const Values sample =
        instances_of(counters_named(work.agent().id, known_counters().stream, true));
    uint64_t last_end_ns = 0;
    double total = 0;
    for (const Result& batch : std::span(batches).first(batches.size() - 1)) {
        EXPECT_EQ(batch.flags, data_flag);
        ASSERT_EQ(batch.records.size() % sample.size(), 0U);
        for (size_t index = 0; index < batch.records.size(); ++index) {
            ASSERT_EQ(batch.records[index].id, sample[index % sample.size()]);
            if (index % sample.size() != 0) continue;
            const auto [start_ns, end_ns] = batch.intervals[index];
            EXPECT_GE(start_ns, last_end_ns);
            EXPECT_GE(end_ns, start_ns);
            last_end_ns = end_ns;
        }
        total += first_sum(batch.records);
    }
    EXPECT_GT(total, 0);
    EXPECT_LE(last_end_ns, now_ns());
}

void check_two_dispatches(const std::function<void(Counting&)>& configure) {
    Counting counting;
    const Tool tool([&] { configure(counting); });
    const Workload work;
    counting.start();
    work.launch(2);
    counting.stop();
    work.run();
    counting.flush();
    for (const uint64_t id : {1, 2}) {
        const Results batches = of_dispatch(counting, id);
        expect_whole_stream(batches, work);
        EXPECT_EQ(batches.at(0).user_data, id);
        EXPECT_EQ(batches.at(0).records.at(0).dispatch_id, id);
        const DispatchData& kernel = batches.back().dispatch;
        EXPECT_LE(batches.front().intervals.front().first, kernel.end_timestamp);
        EXPECT_GE(batches[batches.size() - 2].intervals.back().second, kernel.start_timestamp);
    }
    EXPECT_EQ(of_dispatch(counting, 3).size(), 0U);
}

TEST(Streams, OfDispatchesReachACallback) {
    NEEDS_STREAMS();
    check_two_dispatches([](Counting& counting) { counting.streams_by_callback(); });
}

TEST(Streams, OfDispatchesReachABuffer) {
    NEEDS_STREAMS();
    check_two_dispatches([](Counting& counting) { counting.streams_by_buffer(); });
}

TEST(Streams, ComeWhileTheKernelRunsAndGoOnPastAStop) {
    NEEDS_STREAMS();
    NEEDS_WAITING_KERNELS();
    Counting counting;
    const Tool tool([&] { counting.streams_by_callback().start(); });
    const Workload work;
    Latch latch;
    latch.launch_on(work);
    counting.wait_for(2);
    {
        const std::jthread stopper = counting.begin_stop();
        counting.wait_for(counting.count() + 2);
        latch.open();
    }
    expect_whole_stream(counting.results(), work);
    work.finish();
}

TEST(Streams, AndCountersOfOneDispatchEachGoToTheirOwnService) {
    NEEDS_STREAMS();
    NEEDS_COUNTERS();
    Counting counting;
    Counting streaming;
    const Tool tool([&] {
        counting.by_callback();
        streaming.streams_by_callback();
    });
    const Workload work;
    counting.start();
    streaming.start();
    testing::internal::CaptureStderr();
    work.launch();
    counting.stop();
    streaming.stop();
    const std::string messages = testing::internal::GetCapturedStderr();
    ASSERT_EQ(counting.count(), 1U);
    const CounterRecords counted = counting.results()[0].records;
    const bool was_streamed = streaming.results().at(0).flags == data_flag;
    EXPECT_EQ(streaming.results().back().flags, end);
    if (was_streamed) expect_whole_stream(streaming.results(), work);
    if (!counted.empty()) {
        EXPECT_EQ(instances_in(counted),
                  instances_of(counters_named(work.agent().id, known_counters().dispatch)));
    }
    // Where the hardware cannot do both, one gives way and says so.
    const bool does_both = known_counters().streams_while_counting;
    EXPECT_EQ(was_streamed + !counted.empty(), does_both ? 2 : 1);
    EXPECT_EQ(messages.find("not counted") == std::string::npos, does_both) << messages;
}

TEST(Streams, OfAWholeDeviceLastFromTheStartToTheStop) {
    NEEDS_STREAMS();
    Counting counting;
    const Tool tool([&] { counting.buffer({.watermark_bytes = 0}); });
    const Workload work;
    const auto start_ns = now_ns();
    counting.streams_whole_device(work.agent().id).start();
    counting.wait_for(2);
    work.run(20);
    const auto done_ns = now_ns();
    counting.stop();
    counting.flush();
    const Results batches = counting.results();
    expect_whole_stream(batches, work);
    EXPECT_GE(batches.front().intervals.front().first, start_ns);
    EXPECT_GE(batches[batches.size() - 2].intervals.back().second, done_ns);
    EXPECT_EQ(dispatch_ids_of(batches), Values(batches.size(), 0));
    EXPECT_EQ(batches[0].records[0].agent_id.handle, work.agent().id.handle);
}

TEST(Streams, TheFirstInterfaceTakesAnOrdinaryConfig) {
    NEEDS_STREAMS();
    Counting counting;
    const Tool tool([&] { counting.buffer(); });
    const Workload work;
    const ConfigId config = stream_config_of(work.agent().id, known_counters().stream);
    const auto configure = [&](ConfigId id, uint64_t interval_ns) {
        return rocprofiler_configure_spm_service(counting.context(), counting.buffer(), id,
                                                 interval_ns);
    };
    EXPECT_ERROR(configure({99}, 1'000'000), PROFILE_NOT_FOUND);
    EXPECT_ERROR(configure(config, 0), INVALID_ARGUMENT);
    EXPECT_OK(configure(config, 1'000'000));
    counting.start();
    work.run(20);
    counting.stop();
    counting.flush();
    expect_whole_stream(counting.results(), work);
}

TEST(Stalls, AToolThatIsStuckLosesSamplesAndIsToldSo) {
    NEEDS_SHORT_STALL_LIMIT();
    NEEDS_STREAMS();
    Counting streaming;
    Listener stuck;
    std::latch is_stuck(1);
    std::latch may_go_on(1);
    const Tool tool([&] {
        streaming.buffer();
        const auto block = [&](const Event&) {
            is_stuck.count_down();
            may_go_on.wait();
        };
        stuck.callbacks(kernel_callbacks, block, {ROCPROFILER_KERNEL_DISPATCH_COMPLETE}).start();
    });
    const Workload work;
    streaming.streams_whole_device(work.agent().id).start();
    work.run();
    is_stuck.wait();
    for (int stall = 0; stall < 2; ++stall) {
        EXPECT_ERROR(rocprofiler_flush_buffer(streaming.buffer()), BUFFER_BUSY);
    }
    may_go_on.count_down();
    streaming.stop();
    streaming.flush();
    const Results batches = streaming.results();
    EXPECT_EQ(std::ranges::count_if(batches, [](auto& at) { return (at.flags & loss) != 0; }), 1);
    EXPECT_EQ(batches.back().flags, end);
}

TEST(Streams, IntervalsAreListedAndChecked) {
    NEEDS_COUNTERS();
    const Tool tool;
    const Workload work;
    const auto agent = work.agent().id;
    using Configurations = std::vector<rocprofiler_spm_configuration_t>;
    Configurations listed;
    const auto keep = [](const rocprofiler_spm_configuration_t* list, size_t count, void* kept) {
        static_cast<Configurations*>(kept)->assign(list, list + count);
        return ROCPROFILER_STATUS_SUCCESS;
    };
    const auto status = rocprofiler_spm_query_agent_configurations(agent, keep, &listed);
    EXPECT_ERROR(rocprofiler_spm_query_agent_configurations({999}, keep, &listed), AGENT_NOT_FOUND);
    if (known_counters().stream.empty()) {
        EXPECT_ERROR(status, AGENT_ARCH_NOT_SUPPORTED);
        return;
    }
    ASSERT_FALSE(listed.empty());
    CounterIds ids = counters_named(agent, known_counters().stream, true);
    for (const auto& [size, unit, shortest, usual, longest] : listed) {
        const auto create = [&, unit = unit](uint64_t interval, ConfigId config = {}) {
            const rocprofiler_spm_parameters_t parameters{sizeof parameters, unit, interval};
            const auto created = rocprofiler_spm_create_counter_config(
                agent, ids.data(), ids.size(), &parameters, &config);
            if (created != ROCPROFILER_STATUS_SUCCESS) return created;
            EXPECT_OK(rocprofiler_spm_destroy_counter_config(config));
            EXPECT_ERROR(rocprofiler_spm_destroy_counter_config(config), PROFILE_NOT_FOUND);
            return created;
        };
        for (const uint64_t interval : {shortest, usual, longest}) EXPECT_OK(create(interval));
        EXPECT_ERROR(create(shortest / 2), INVALID_ARGUMENT);
        EXPECT_ERROR(create(longest * 2), INVALID_ARGUMENT);
    }
}

}  // namespace
