// Kernel dispatches: their phases and contents, and who hears of work that outlasts its context.
#include <map>

#include "tool_api/workload.hpp"

namespace {

const Names one_dispatch{enqueue_enter, enqueue_exit, kernel_complete, kernel_record};

void listen(Listener& listener, Hook hook = {}) {
    listener.callbacks(kernel_callbacks, std::move(hook)).records(kernel_records);
}

// Keeps the dispatch's id, times `factor`, as user data.
Hook tag_with_multiple_of_id(uint64_t factor) {
    return [factor](const Event& event) {
        if (event.name != enqueue_enter) return;
        *event.kept = factor * event.as<KernelData>().dispatch_info.dispatch_id;
    };
}

Values dispatch_ids(const Listener& listener) {
    Values ids;
    for (const Event& event : listener.events(kernel_record)) {
        ids.push_back(event.as<KernelRecord>().dispatch_info.dispatch_id);
    }
    return sorted(ids);
}

TEST(Dispatches, EnqueueIsOnTheSubmitterAndCompleteComesByItselfOnAnotherThread) {
    Listener listener;
    const Tool tool([&] {
        listen(listener, tag_with_multiple_of_id(70));
        listener.start();
    });
    const Workload work;
    const Gate gate = work.launch_held();
    EXPECT_EQ(listener.names(), (Names{enqueue_enter, enqueue_exit}));
    gate.open();
    listener.wait_for(kernel_complete, 1);
    work.finish();
    listener.flush();

    ASSERT_EQ(listener.names(), one_dispatch);
    const Events events = listener.events();
    EXPECT_EQ(values(events, &Event::id), Values(4, 1));
    EXPECT_EQ(values(events, &Event::thread), Values(4, this_thread()));
    EXPECT_EQ(values(events, &Event::user_data), (Values{0, 70, 70, 0}));
    for (const Event& enqueue : {events[0], events[1]}) {
        EXPECT_EQ(enqueue.heard_on, this_thread());
        EXPECT_EQ(enqueue.as<KernelData>().start_timestamp, 0U);
        EXPECT_EQ(enqueue.as<KernelData>().end_timestamp, 0U);
    }
    EXPECT_NE(events[2].heard_on, this_thread());
    EXPECT_EQ(events[2].as<KernelData>().start_timestamp, events[3].start_ns);
    EXPECT_EQ(events[2].as<KernelData>().end_timestamp, events[3].end_ns);
}

TEST(Dispatches, CompletePrecedesTheRecord) {
    Listener listener;
    const Tool tool([&] {
        listen(listener.buffer({.watermark_bytes = 0}));
        listener.start();
    });
    Workload().run(200);
    listener.flush();
    std::map<uint64_t, Names> by_id;
    for (const Event& event : listener.events()) by_id[event.id].push_back(event.name);
    EXPECT_EQ(by_id.size(), 200U);
    for (const auto& [id, names] : by_id) ASSERT_EQ(names, one_dispatch) << id;
}

TEST(Dispatches, HaveTheirAgentQueueAndSizesInEveryPhase) {
    Listener listener;
    const Tool tool([&] {
        listen(listener);
        listener.start();
    });
    const Workload work;
    work.launch_stage({8, 6, 4}, {4, 3, 2}, 2048);
    work.finish();
    listener.flush();

    const auto recorded = listener.only(kernel_record).as<KernelRecord>().dispatch_info;
    EXPECT_NE(recorded.kernel_id, 0U);
    for (const auto& info : {recorded, listener.only(enqueue_enter).as<KernelData>().dispatch_info,
                             listener.only(kernel_complete).as<KernelData>().dispatch_info}) {
        EXPECT_EQ(info.size, offsetof(rocprofiler_kernel_dispatch_info_t, reserved_padding));
        EXPECT_EQ(info.dispatch_id, 1U);
        EXPECT_EQ(info.kernel_id, recorded.kernel_id);
        EXPECT_EQ(info.agent_id.handle, work.agent().id.handle);
        EXPECT_EQ(info.queue_id.handle, recorded.queue_id.handle);
        EXPECT_EQ(sizes(info.grid_size), (Values{8, 6, 4}));
        EXPECT_EQ(sizes(info.workgroup_size), (Values{4, 3, 2}));
        EXPECT_GE(info.group_segment_size, 800U + 2048U);
    }
}

TEST(Dispatches, TimesLieBetweenTheSubmissionAndTheEndOfTheWait) {
    Listener listener;
    const Tool tool([&] { listener.records(kernel_records).start(); });
    const Workload work;
    for (size_t round = 0; round < 100; ++round) {
        const uint64_t before_ns = now_ns();
        work.run();
        const uint64_t after_ns = now_ns();
        listener.flush();
        const Event kernel = listener.events().at(round);
        ASSERT_LE(before_ns, kernel.start_ns);
        ASSERT_LE(kernel.start_ns, kernel.end_ns);
        ASSERT_LE(kernel.end_ns, after_ns);
    }
}

TEST(Dispatches, AFlushAfterAnyKindOfWaitHasTheKernel) {
    Listener listener;
    const Tool tool([&] { listener.records(kernel_records).start(); });
    const Workload work;
    const std::vector<Action> ways = work.ways_to_run();
    for (size_t round = 0; round < 200; ++round) {
        ways[round % ways.size()]();
        listener.flush();
        ASSERT_EQ(listener.count(), round + 1);
    }
}

TEST(Dispatches, InFlightAtAStopEachYieldExactlyTheirOwnResult) {
    Listener listener;
    const Tool tool([&] {
        listen(listener.buffer({.watermark_bytes = 0}), tag_with_multiple_of_id(10));
        listener.start();
    });
    const Workload work;
    const std::array gates{work.launch_held(), work.launch_held(), work.launch_held()};
    listener.stop();
    listener.flush();
    EXPECT_EQ(listener.count(kernel_complete) + listener.count(kernel_record), 0U);

    Values expected;
    for (const Gate& gate : gates) {
        expected.push_back(expected.size() + 1);
        gate.open();
        listener.wait_for(kernel_record, expected.size());
        listener.flush();
        EXPECT_EQ(dispatch_ids(listener), expected);
        EXPECT_EQ(listener.events(kernel_complete).back().user_data, 10 * expected.back());
    }
}

TEST(Dispatches, BelongToTheContextThatSawThemSubmitted) {
    Listener earlier;
    Listener later;
    const Tool tool([&] {
        listen(earlier);
        listen(later);
        earlier.start();
    });
    const Workload work;
    const Gate gate = work.launch_held();
    earlier.stop();
    work.launch();
    later.start();
    gate.open();
    work.finish();
    earlier.flush();
    later.flush();
    EXPECT_EQ(earlier.names(), one_dispatch);
    EXPECT_EQ(later.names(), Names{});
}

TEST(Dispatches, InFourWindowsWithoutAWaitYieldFourResults) {
    Listener listener;
    const Tool tool([&] { listen(listener); });
    const Workload work;
    const Gate gate = work.launch_held();
    for (uint64_t window = 1; window <= 4; ++window) {
        listener.push(window);
        listener.start();
        work.launch();
        listener.stop();
        work.launch();
    }
    gate.open();
    work.finish();
    listener.flush();
    EXPECT_EQ(listener.count(), 4 * one_dispatch.size());
    EXPECT_EQ(sorted(values(listener.events(kernel_record), &Event::external)), from_one_to(4));
}

TEST(Dispatches, TakeTheirContextsAfterEnqueueEnter) {
    Listener stopped;
    Listener started;
    const auto hand_over = [&](const Event& event) {
        if (event.name != enqueue_enter) return;
        stopped.stop();
        started.start();
    };
    const Tool tool([&] {
        listen(stopped, hand_over);
        stopped.start();
        started.records(kernel_records);
    });
    Workload().run();
    stopped.flush();
    started.flush();
    EXPECT_EQ(stopped.names(), (Names{enqueue_enter, enqueue_exit}));
    EXPECT_EQ(started.names(), Names{kernel_record});
}

TEST(Dispatches, RecycledEventsInheritNothingAcrossRestarts) {
    Listener listener;
    const Tool tool([&] { listen(listener, tag_with_multiple_of_id(3)); });
    const Workload work;
    Values rounds;
    for (uint64_t round = 1; round <= 100; ++round) {
        rounds.push_back(round);
        listener.push(round);
        listener.start();
        work.run_with_event();
        listener.stop();
        work.run_with_event();
    }
    listener.flush();
    EXPECT_EQ(values(listener.events(kernel_record), &Event::external), rounds);
    EXPECT_EQ(values(listener.events(kernel_complete), &Event::id),
              values(listener.events(enqueue_enter), &Event::id));
    EXPECT_EQ(values(listener.events(kernel_complete), &Event::user_data),
              values(listener.events(enqueue_exit), &Event::user_data));
}

TEST(Dispatches, GiveEachOfTwoContextsOnlyItsOwnData) {
    Listener first;
    Listener second;
    const Tool one([&] { listen(first, tag_with_multiple_of_id(2)); });
    const Tool other([&] { listen(second, tag_with_multiple_of_id(1)); });
    first.push(1);
    second.push(2);
    first.start();
    second.start();
    Workload().run(2);
    first.flush();
    second.flush();
    EXPECT_EQ(sorted(values(first.events(kernel_complete), &Event::user_data)), (Values{2, 4}));
    EXPECT_EQ(sorted(values(second.events(kernel_complete), &Event::user_data)), (Values{1, 2}));
    EXPECT_EQ(values(first.events(), &Event::external), Values(8, 1));
    EXPECT_EQ(values(second.events(), &Event::external), Values(8, 2));
}

TEST(Dispatches, AFilterSelectsEnqueueOrComplete) {
    Listener enqueues;
    Listener completions;
    const Tool tool([&] {
        enqueues.callbacks(kernel_callbacks, {}, {ROCPROFILER_KERNEL_DISPATCH_ENQUEUE}).start();
        completions.callbacks(kernel_callbacks, {}, {ROCPROFILER_KERNEL_DISPATCH_COMPLETE}).start();
    });
    Workload().run();
    tool.finalize();
    EXPECT_EQ(enqueues.names(), (Names{enqueue_enter, enqueue_exit}));
    EXPECT_EQ(completions.names(), Names{kernel_complete});
}

TEST(Dispatches, ThousandsOfUnsynchronizedKernelsAndCopiesAllFinish) {
    constexpr size_t count = 4000;
    Listener listener;
    const Tool tool([&] {
        listen(listener.buffer({.size_bytes = 1}));
        listener.callbacks(copy_callbacks).records(copy_records).start();
    });
    const Workload work;
    for (size_t index = 0; index < count; ++index) {
        work.launch();
        work.write(16);
    }
    work.finish();
    listener.flush();
    const Values ids = dispatch_ids(listener);
    ASSERT_EQ(ids.size(), count);
    for (size_t index = 0; index < count; ++index) ASSERT_EQ(ids[index], index + 1);
    EXPECT_EQ(listener.count(kernel_complete), count);
    EXPECT_EQ(listener.count(write_exit), count);
    EXPECT_EQ(listener.count(write_record), count);
}

TEST(Dispatches, OfSeveralThreadsKeepTheirSubmitterAndQueue) {
    Listener listener;
    const Tool tool([&] { listener.records(kernel_records).start(); });
    const Workload work;
    on_threads(4, [&](int) { work.with_new_queue().run(250); });
    listener.flush();
    std::map<uint64_t, Values> threads_by_queue;
    for (const Event& event : listener.events()) {
        const uint64_t queue = event.as<KernelRecord>().dispatch_info.queue_id.handle;
        threads_by_queue[queue].push_back(event.thread);
    }
    EXPECT_EQ(threads_by_queue.size(), 4U);
    for (const auto& [queue, threads] : threads_by_queue) {
        EXPECT_EQ(threads, Values(250, threads[0]));
        EXPECT_NE(threads[0], this_thread());
    }
}

}  // namespace
