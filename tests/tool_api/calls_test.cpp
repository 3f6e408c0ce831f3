// The tracing of calls, and of the runtime's start.
#include <cstring>

#include "tool_api/workload.hpp"

namespace {

TEST(Calls, CallbackBufferAndCombinedContextsSeeEveryCallWithEqualIds) {
    Listener by_callback;
    Listener by_buffer;
    Listener by_both;
    const Tool tool([&] {
        by_callback.callbacks(call_callbacks).start();
        by_buffer.records(call_records).start();
        by_both.callbacks(call_callbacks).records(call_records).start();
    });
    ping(3);
    by_buffer.flush();
    by_both.flush();
    const Values ids{1, 2, 3};
    EXPECT_EQ(values(by_callback.events(), &Event::id), (Values{1, 1, 2, 2, 3, 3}));
    EXPECT_EQ(values(by_buffer.events(), &Event::id), ids);
    for (const std::string& name : {ping_enter, ping_exit, ping_record}) {
        EXPECT_EQ(values(by_both.events(name), &Event::id), ids) << name;
    }
}

TEST(Calls, AreReportedOnTheCallingThreadWithUserDataOfEachContextsOwn) {
    Listener first;
    Listener second;
    const Tool tool([&] {
        first.callbacks(call_callbacks, [](const Event& event) { *event.kept = event.id; }).start();
        second.callbacks(call_callbacks, [](const Event& event) { *event.kept = 9; }).start();
    });
    on_threads(3, [](int) { ping(100); });
    EXPECT_EQ(values(first.events(ping_enter), &Event::user_data), Values(300, 0));
    EXPECT_EQ(values(second.events(ping_enter), &Event::user_data), Values(300, 0));
    EXPECT_EQ(values(second.events(ping_exit), &Event::user_data), Values(300, 9));
    const Events exits = first.events(ping_exit);
    EXPECT_EQ(values(exits, &Event::user_data), values(exits, &Event::id));
    EXPECT_EQ(values(exits, &Event::thread), values(exits, &Event::heard_on));
}

TEST(Calls, ContextsRunInTheSameOrderForBothPhases) {
    std::array<Listener, 3> listeners;
    Values order;
    const Tool tool([&] {
        for (uint64_t index = 0; index < listeners.size(); ++index) {
            const auto note = [&order, index](const Event&) { order.push_back(index); };
            listeners[index].callbacks(call_callbacks, note).start();
        }
    });
    ping();
    ASSERT_EQ(order.size(), 6U);
    EXPECT_EQ(Values(order.begin(), order.begin() + 3), Values(order.begin() + 3, order.end()));
}

TEST(Calls, BelongToTheContextsThatWereActiveAtTheirStart) {
    Listener stopped;
    Listener started;
    const auto hand_over = [&](const Event& event) {
        if (event.name != ping_enter) return;
        stopped.stop();
        started.start();
    };
    const Tool tool([&] {
        stopped.callbacks(call_callbacks, hand_over).records(call_records).start();
        started.callbacks(call_callbacks).records(call_records);
    });
    ping(2);
    stopped.flush();
    started.flush();
    EXPECT_EQ(values(stopped.events(), &Event::id), (Values{1, 1, 1}));
    EXPECT_EQ(values(started.events(), &Event::id), (Values{2, 2, 2}));
}

TEST(Calls, EveryEnterHasItsExitAndRecordWhileTheContextIsToggled) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(call_callbacks).records(call_records); });
    std::atomic<bool> is_over{false};
    on_threads(3, [&](int index) {
        for (size_t round = 1; index == 0 && round <= 30; ++round) {
            const size_t heard = listener.count(ping_enter);
            listener.start();
            listener.wait_for(ping_enter, heard + 1);
            listener.stop();
        }
        if (index == 0) is_over = true;
        while (!is_over) {
            ping();
            std::this_thread::yield();
        }
    });
    listener.flush();
    const Values entered = sorted(values(listener.events(ping_enter), &Event::id));
    EXPECT_EQ(sorted(values(listener.events(ping_exit), &Event::id)), entered);
    EXPECT_EQ(sorted(values(listener.events(ping_record), &Event::id)), entered);
}

TEST(Calls, TimesLieBetweenTheCallbacks) {
    Listener listener;
    Values times_ns;
    const Tool tool([&] {
        listener.callbacks(call_callbacks, [&](const Event&) { times_ns.push_back(now_ns()); });
        listener.records(call_records).start();
    });
    ping(1000);
    listener.flush();
    const Events records = listener.events(ping_record);
    ASSERT_EQ(records.size(), 1000U);
    for (size_t index = 0; index < records.size(); ++index) {
        ASSERT_LE(times_ns[2 * index], records[index].start_ns) << index;
        ASSERT_LE(records[index].start_ns, records[index].end_ns) << index;
        ASSERT_LE(records[index].end_ns, times_ns[2 * index + 1]) << index;
    }
}

TEST(Calls, TimesLieBetweenReadingsOfTheClockWithABufferAlone) {
    Listener listener;
    const Tool tool([&] { listener.records(call_records).start(); });
    Values times_ns{now_ns()};
    for (int count = 0; count < 20'000; ++count) {
        ping();
        times_ns.push_back(now_ns());
    }
    listener.flush();
    const Events records = listener.events();
    ASSERT_EQ(records.size(), 20'000U);
    for (size_t index = 0; index < records.size(); ++index) {
        ASSERT_LE(times_ns[index], records[index].start_ns) << index;
        ASSERT_LE(records[index].end_ns, times_ns[index + 1]) << index;
    }
}

TEST(Calls, FiltersApplyToEachServiceApartAndUntracedCallsTakeNoId) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(call_callbacks, {}, {api.finish.id});
        listener.records(call_records, {api.get_kernel.id, api.build.id}).start();
    });
    Workload().run();
    listener.flush();
    EXPECT_EQ(listener.names(), (Names{api.finish.enter(), api.finish.exit(), api.build.record(),
                                       api.get_kernel.record()}));
    EXPECT_EQ(values(listener.events(), &Event::id), (Values{3, 3, 1, 2}));
}

TEST(Calls, EditingThePayloadChangesNeitherTheCallNorItsResult) {
    Listener listener;
    const auto scribble = [](const Event& event) {
        auto* size = static_cast<uint64_t*>(event.callback->payload);
        std::memset(size + 1, 0xff, *size - sizeof *size);
    };
    const Tool tool([&] { listener.callbacks(call_callbacks, scribble).start(); });
    const Workload work;
    work.run(2);
    EXPECT_EQ(work.read_counter(), 2);
}

TEST(Calls, TheLibrarysOwnAreNotReported) {
    Listener listener;
    const Tool tool(
        [&] { listener.callbacks(call_callbacks).records(kernel_records).records(copy_records); });
    const Workload work;
    listener.start();
    work.run();
    list_agents();
    EXPECT_EQ(listener.names(), (Names{api.launch.enter(), api.launch.exit(), api.finish.enter(),
                                       api.finish.exit()}));
}

TEST(Calls, TheRuntimesStartIsReportedOnceBeforeTheFirst) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(runtime_callbacks, {}, {api.start.id});
        listener.records(runtime_records, {api.start.id});
        listener.callbacks(call_callbacks).start();
    });
    const uint64_t before_ns = now_ns();
    ping(2);
    listener.flush();
    ASSERT_EQ(listener.names(), (Names{api.start.name, ping_enter, ping_exit, ping_enter, ping_exit,
                                       api.start.record()}));
    const Event callback = listener.events().front();
    const Event record = listener.events().back();
    const auto& data = callback.as<rocprofiler_callback_tracing_runtime_initialization_data_t>();
    EXPECT_GE(data.version, 10000U);
    EXPECT_EQ(data.instance, 0U);
    EXPECT_EQ(record.as<rocprofiler_buffer_tracing_runtime_initialization_record_t>().version,
              data.version);
    EXPECT_EQ(callback.id + record.id, 0U);
    EXPECT_EQ(record.thread, this_thread());
    EXPECT_LE(before_ns, record.start_ns);
    EXPECT_LE(record.start_ns, now_ns());
}

}  // namespace
