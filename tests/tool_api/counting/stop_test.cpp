// No result is lost at a stop. Two things see to that, and each has its own cases: a dispatch owns
// its subscribers (Provenance), and a stop waits for its results (Drain).
#include <algorithm>
#include <barrier>
#include <latch>

#include "tool_api/counting/counting.hpp"

namespace {

TEST(Provenance, EachDispatchInFlightAtAStopYieldsItsOwnResult) {
    NEEDS_WAITING_KERNELS();
    Listener retirements;
    Counting counting;
    const Tool tool([&] {
        retirements.buffer({.watermark_bytes = 0}).records(retirement_records).start();
        counting.by_callback().start();
    });
    const Workload work;
    const std::array gates{work.launch_held(), work.launch_held(), work.launch_held()};
    const std::jthread stopper = counting.begin_stop();
    for (size_t opened = 1; opened <= gates.size(); ++opened) {
        EXPECT_TRUE(stays_false([&] { return counting.count() >= opened; }));
        gates[opened - 1].open();
        wait_until([&] { return counting.count() >= opened; });
        const Results results = counting.results();
        ASSERT_EQ(user_data_of(results), from_one_to(opened));
        EXPECT_GT(first_sum(results.back().records), 0);
        // Its id retires only when nothing is kept for it any more.
        wait_until([&] {
            return std::ranges::count(values(retirements.events(retirement), &Event::id),
                                      results.back().dispatch.correlation_id.internal) == 1;
        });
    }
}

TEST(Provenance, OnlyTheContextThatWasActiveAtTheSubmissionHears) {
    NEEDS_WAITING_KERNELS();
    Counting earlier;
    Counting later;
    const Tool tool([&] {
        earlier.by_callback().start();
        later.by_callback();
    });
    const Workload work;
    const Gate gate = work.launch_held();
    const std::jthread stopper = earlier.begin_stop();
    work.launch();
    later.start();  // the other's drain does not hold it up
    gate.open();
    work.run();
    wait_until([&] { return earlier.count() == 1 && later.count() == 1; });
    EXPECT_EQ(dispatch_ids_of(earlier.results()), Values{1});
    EXPECT_EQ(dispatch_ids_of(later.results()), Values{3});
    EXPECT_EQ(earlier.offers() + later.offers(), 2U);
}

// A stop in the midst of a submission cannot wait for it.
TEST(Provenance, AContextThatStopsAsItChoosesStillGetsTheResult) {
    NEEDS_COUNTERS();
    Counting counting;
    counting.choose = [&](const DispatchData& dispatch) {
        counting.stop();
        return counting.usual_choice(dispatch.dispatch_info.agent_id);
    };
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    testing::internal::CaptureStderr();
    work.run(3);
    wait_until([&] { return counting.count() == 1; });
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_GT(first_sum(counting.results().at(0).records), 0);
    EXPECT_EQ(counting.offers(), 1U);
}

TEST(Provenance, ReusedEventsAndPacketsBringNothingOfAnEarlierDispatch) {
    NEEDS_COUNTERS();
    constexpr size_t rounds = 12;
    Counting counting;
    const Tool tool([&] { counting.by_callback(); });
    const Workload work;
    const std::array names{known_counters().dispatch.front(), known_counters().dispatch.back()};
    for (size_t round = 1; round <= rounds; ++round) {
        const ConfigId config = config_of(work.agent().id, {names[round % 2]});
        counting.choose = [=](auto) { return Counting::Choice{config, round}; };
        counting.start();
        work.run_with_event();
        counting.stop();
        EXPECT_OK(rocprofiler_destroy_counter_config(config));
        work.run_with_event();
    }
    wait_until([&] { return counting.count() >= rounds; });
    ASSERT_EQ(user_data_of(counting.results()), from_one_to(rounds));
    for (const Result& result : counting.results()) {
        EXPECT_EQ(result.dispatch.dispatch_info.dispatch_id, 2 * result.user_data - 1);
        EXPECT_EQ(instances_in(result.records),
                  instances_of(counters_named(work.agent().id, {names[result.user_data % 2]})));
    }
    testing::internal::CaptureStderr();
    tool.finalize();
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");  // of work that is still pending
}

TEST(Drain, AStopReturnsOnlyWithTheResultsOfHeldKernels) {
    NEEDS_WAITING_KERNELS();
    Counting counting;
    std::atomic<bool> has_stopped{false};
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    const Gate gate = work.launch_held();
    work.launch(2);
    const std::jthread stopper = counting.begin_stop([&] {
        EXPECT_EQ(counting.count(), 3U);
        has_stopped = true;
    });
    EXPECT_TRUE(stays_false([&] { return has_stopped.load(); }));
    gate.open();
}

TEST(Drain, AStopReturnsOnlyWhenQueuedResultsAreDeliveredAndTheContextCanRestart) {
    NEEDS_COUNTERS();
    Counting counting;
    std::latch may_go_on(1);
    std::atomic<bool> has_stopped{false};
    counting.on_result = [&](const Result&) { may_go_on.wait(); };
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    work.run(20);
    {
        const std::jthread stopper = counting.begin_stop([&] {
            EXPECT_EQ(counting.count(), 20U);
            has_stopped = true;
        });
        counting.wait_for(1);
        EXPECT_TRUE(stays_false([&] { return has_stopped.load(); }));
        may_go_on.count_down();
    }
    counting.start();
    work.launch(5);
    counting.stop();
    EXPECT_EQ(user_data_of(counting.results()), from_one_to(25));
}

TEST(Drain, ASmallBufferOverflowsWithoutLoss) {
    NEEDS_COUNTERS();
    Counting counting;
    const Tool tool([&] { counting.by_buffer({.size_bytes = 4096}).start(); });
    const Workload work;
    work.launch(600);
    counting.stop();
    counting.flush();
    EXPECT_EQ(user_data_of(counting.results()), from_one_to(600));
}

TEST(Drain, FourWindowsWithoutSynchronizationGiveFourResults) {
    NEEDS_COUNTERS();
    Counting counting;
    const Tool tool([&] { counting.by_callback(); });
    const Workload work;
    const size_t repeats = known_counters().lets_kernels_wait ? 200 : 5;
    for (size_t repeat = 1; repeat <= repeats; ++repeat) {
        for (int window = 0; window < 4; ++window) {
            counting.start();
            work.launch();
            counting.stop();
            work.launch();
        }
        ASSERT_EQ(counting.count(), 4 * repeat);
    }
    for (const Result& result : counting.results()) {
        EXPECT_EQ(result.dispatch.dispatch_info.dispatch_id, 2 * result.user_data - 1);
        EXPECT_GT(first_sum(result.records), 0);
    }
    EXPECT_EQ(work.read_counter(), 8 * static_cast<int>(repeats));
}

TEST(Drain, IsSkippedOnADeliveryThread) {
    NEEDS_WAITING_KERNELS();
    Counting counting;
    std::latch has_stopped(1);
    counting.on_result = [&](const Result& result) {
        if (result.user_data != 1) return;
        counting.stop();
        has_stopped.count_down();
    };
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    const std::array gates{work.launch_held(), work.launch_held()};
    testing::internal::CaptureStderr();
    gates[0].open();
    has_stopped.wait();
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    gates[1].open();
    wait_until([&] { return counting.count() == 2; });
}

TEST(Stalls, ADrainGivesUpAndTheResultStillComesOnce) {
    NEEDS_SHORT_STALL_LIMIT();
    NEEDS_COUNTERS();
    Counting counting;
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    const Gate gate = work.launch_held();
    testing::internal::CaptureStderr();
    counting.stop();
    EXPECT_NE(testing::internal::GetCapturedStderr().find("stall limit"), std::string::npos);
    EXPECT_EQ(counting.count(), 0U);
    gate.open();
    work.finish();
    tool.finalize();
    ASSERT_EQ(counting.count(), 1U);
    EXPECT_GT(first_sum(counting.results()[0].records), 0);
}

// The tool is so slow that the results together take longer than the limit.
TEST(Stalls, ADrainGoesOnForAsLongAsResultsCome) {
    NEEDS_SHORT_STALL_LIMIT();
    NEEDS_COUNTERS();
    Counting counting;
    counting.on_result = [](const Result&) { stays_false([] { return false; }); };
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    work.launch(35);
    counting.stop();
    EXPECT_EQ(counting.count(), 35U);
}

TEST(Drain, HoldsUpNoOtherContext) {
    NEEDS_COUNTERS();
    Listener tracing;
    Counting draining;
    Counting other;
    std::atomic<bool> has_stopped{false};
    const Tool tool([&] {
        tracing.records(kernel_records);
        draining.by_callback().start();
        other.by_callback();
    });
    const Workload work;
    const Gate gate = work.launch_held();
    const std::jthread stopper = draining.begin_stop([&] { has_stopped = true; });
    tracing.start();
    other.start();
    other.stop();
    tracing.stop();
    EXPECT_FALSE(has_stopped);
    gate.open();
}

TEST(Conflicts, OfTwoSimultaneousStartsExactlyOneWins) {
    std::array<Counting, 2> rivals;
    const Tool tool([&] {
        for (Counting& rival : rivals) rival.by_callback();
    });
    std::atomic<int> winners{0};
    std::barrier together(2);
    on_threads(2, [&](int index) {
        for (int round = 1; round <= 2000; ++round) {
            together.arrive_and_wait();
            const auto status = rocprofiler_start_context(rivals[index].context());
            const bool has_won = status == ROCPROFILER_STATUS_SUCCESS;
            EXPECT_TRUE(has_won || status == ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT);
            EXPECT_EQ(is_active(rivals[index].context()), has_won);
            winners += has_won ? 1 : 0;
            together.arrive_and_wait();
            EXPECT_EQ(winners, round);
            if (has_won) rivals[index].stop();
        }
    });
}

TEST(CountingAtExit, FinalizeHasTheResultsUnloadsAndRetirementsOfWorkInFlight) {
    NEEDS_COUNTERS();
    Listener listener;
    Counting counting;
    int runs = 0;
    check_at_exit([&] { EXPECT_EQ(runs, 1); });
    const auto check = [&] {
        ++runs;
        EXPECT_ERROR(rocprofiler_stop_context(counting.context()), CONTEXT_NOT_FOUND);
        counting.flush();
        listener.flush();
        EXPECT_EQ(counting.count(), 60U);
        EXPECT_GE(listener.count(object_unload), 1U);
        const Values retired = values(listener.events(retirement), &Event::id);
        for (const Result& result : counting.results()) {
            EXPECT_GT(first_sum(result.records), 0);
            EXPECT_EQ(std::ranges::count(retired, result.dispatch.correlation_id.internal), 1);
        }
    };
    const Tool tool(
        [&] {
            listener.callbacks(code_callbacks).records(retirement_records).start();
            counting.by_buffer().start();
        },
        check);
    const Workload work;
    const std::array others{work.with_new_queue(), work.with_new_queue()};
    on_threads(2, [&](int index) { others[index].launch(20); });
    work.launch(20);
    std::exit(0);
}

}  // namespace
