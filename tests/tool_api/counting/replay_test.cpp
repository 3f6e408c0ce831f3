// Several passes of one dispatch.
#include <rocprofiler-sdk/experimental/kernel_replay.h>

#include "tool_api/counting/counting.hpp"

namespace {

using ReplayData = rocprofiler_callback_tracing_kernel_replay_data_t;
using Record = rocprofiler_callback_tracing_record_t;

// Asks for `pass_count` passes, which it keeps in the user data, and logs its callbacks.
struct Replaying {
    void start() {
        EXPECT_OK(rocprofiler_create_context(&context));
        EXPECT_OK(configure(context));
        EXPECT_OK(rocprofiler_start_context(context));
    }

    rocprofiler_status_t configure(rocprofiler_context_id_t on) {
        return rocprofiler_configure_callback_tracing_service(
            on, ROCPROFILER_CALLBACK_TRACING_KERNEL_REPLAY, nullptr, 0, call_back, this);
    }

    static void call_back(Record record, rocprofiler_user_data_t* user_data, void* data) {
        auto& self = *static_cast<Replaying*>(data);
        auto& payload = *static_cast<ReplayData*>(record.payload);
        const bool enters = record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER;
        const bool is_pass = record.operation == ROCPROFILER_KERNEL_REPLAY_PASS;
        EXPECT_EQ(record.thread_id, this_thread());
        if (!is_pass && enters) {
            user_data->value = self.pass_count;
            payload.replay_pass_count = [](auto, rocprofiler_user_data_t kept) {
                return kept.value;
            };
        } else if (is_pass && enters) {
            EXPECT_EQ(std::exchange(user_data->value, 1000), self.pass_count);
            EXPECT_EQ(payload.total_passes, self.pass_count);
        } else {
            EXPECT_EQ(user_data->value, is_pass ? 1000 : self.pass_count);
        }
        const std::string name =
            (is_pass ? "pass " + std::to_string(payload.current_pass) : "config") +
            (enters ? " enter" : " exit");
        const std::lock_guard lock(self.mutex);
        self.story.push_back(name);
        if (self.hooks.contains(name)) self.hooks[name](payload);
    }

    uint64_t pass_count = 3;
    std::map<std::string, std::function<void(ReplayData&)>> hooks;
    rocprofiler_context_id_t context{};
    std::mutex mutex;
    Names story;
};

Names story_of(int pass_count) {
    Names story{"config enter"};
    for (int pass = 0; pass < pass_count; ++pass) {
        story.push_back("pass " + std::to_string(pass) + " enter");
        story.push_back("pass " + std::to_string(pass) + " exit");
    }
    story.emplace_back("config exit");
    return story;
}

TEST(Replay, NinePassesGiveNineResultsOneCompletionAndTheMemoryOfOneRun) {
    NEEDS_COUNTERS();
    Listener tracing;
    Counting counting;
    Replaying replaying{9};
    for (size_t pass = 0; pass < 9; ++pass) {
        replaying.hooks["pass " + std::to_string(pass) + " exit"] = [&, pass](auto) {
            EXPECT_EQ(counting.count() % 9, (pass + 1) % 9);
        };
    }
    const Tool tool([&] {
        tracing.callbacks(kernel_callbacks).records(kernel_records).start();
        counting.by_callback().start();
        replaying.start();
    });
    const Workload work;
    work.launch();
    EXPECT_EQ(replaying.story, story_of(9));
    work.run_with_event();
    EXPECT_EQ(work.read_counter(), 2);
    tracing.flush();
    EXPECT_EQ(tracing.count(kernel_complete), 2U);
    ASSERT_EQ(tracing.count(kernel_record), 2U);

    const Results results = counting.results();
    ASSERT_EQ(user_data_of(results), from_one_to(18));
    uint64_t last_end_ns = 0;
    for (size_t index = 0; index < results.size(); ++index) {
        const DispatchData& pass = results[index].dispatch;
        EXPECT_EQ(pass.dispatch_info.dispatch_id, index / 9 + 1);
        EXPECT_EQ(pass.correlation_id.internal, tracing.events(kernel_record)[index / 9].id);
        EXPECT_GT(first_sum(results[index].records), 0);
        EXPECT_GT(pass.start_timestamp, std::exchange(last_end_ns, pass.end_timestamp));
    }
    testing::internal::CaptureStderr();
    tool.finalize();
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");  // of work that is still pending
}

TEST(Replay, GoesOnToItsEndIfTheContextsAreStoppedMidway) {
    NEEDS_COUNTERS();
    Counting counting;
    Replaying replaying{4};
    std::jthread stopper;
    replaying.hooks["pass 1 enter"] = [&](auto) {
        EXPECT_OK(rocprofiler_stop_context(replaying.context));
        stopper = counting.begin_stop([&] { EXPECT_EQ(counting.count(), 4U); });
    };
    const Tool tool([&] {
        counting.by_callback().start();
        replaying.start();
    });
    const Workload work;
    work.run(2);
    stopper.join();
    EXPECT_EQ(replaying.story, story_of(4));
    EXPECT_EQ(dispatch_ids_of(counting.results()), Values(4, 1));
    EXPECT_EQ(work.read_counter(), 2);
}

TEST(Replay, TheToolDecidesHowManyPassesThereAre) {
    NEEDS_COUNTERS();
    Replaying replaying;
    const Tool tool([&] { replaying.start(); });
    const Workload work;
    static int questions = 0;
    const auto until_the_third = [](auto, uint64_t pass, uint64_t, auto) {
        ++questions;
        return pass < 2 ? 1 : 0;
    };
    const auto run = [&](uint64_t pass_count, rocprofiler_kernel_replay_continue_cb_t go_on) {
        replaying.pass_count = pass_count;
        replaying.hooks["config enter"] = [=](ReplayData& data) { data.replay_continue = go_on; };
        work.run();
        return std::exchange(replaying.story, {});
    };
    EXPECT_EQ(run(1, until_the_third), story_of(0));
    EXPECT_EQ(run(2, until_the_third), story_of(2));
    EXPECT_EQ(questions, 1);  // not after the last
    EXPECT_EQ(run(5, until_the_third), story_of(3));
    EXPECT_EQ(run(0, until_the_third), story_of(3));
    testing::internal::CaptureStderr();
    EXPECT_EQ(run(0, nullptr), story_of(0));
    EXPECT_NE(testing::internal::GetCapturedStderr().find("replay_continue"), std::string::npos);
    replaying.hooks["pass 2 exit"] = [](ReplayData& data) {
        data.replay_continue = [](auto, uint64_t, uint64_t, auto) { return 1; };
    };
    EXPECT_EQ(run(0, until_the_third), story_of(4));
    EXPECT_EQ(work.read_counter(), 6);
}

TEST(Replay, AContextCanSitOutPassesWithoutBeingStopped) {
    NEEDS_COUNTERS();
    Counting counting;
    Listener inactive;
    Replaying replaying{4};
    replaying.hooks["config enter"] = replaying.hooks["pass 0 exit"] = [&](ReplayData& data) {
        EXPECT_ERROR(data.replay_stop_context(counting.context()), CONTEXT_ERROR);
    };
    replaying.hooks["pass 1 enter"] = [&](ReplayData& data) {
        EXPECT_OK(data.replay_stop_context(counting.context()));
        EXPECT_ERROR(data.replay_start_context(inactive.context()), CONTEXT_NOT_STARTED);
        EXPECT_TRUE(is_active(counting.context()));
    };
    replaying.hooks["pass 3 enter"] = [&](ReplayData& data) {
        EXPECT_EQ(counting.count(), 1U);
        EXPECT_OK(data.replay_start_context(counting.context()));
    };
    const Tool tool([&] {
        counting.by_callback().start();
        replaying.start();
        EXPECT_ERROR(replaying.configure(inactive.context()), SERVICE_ALREADY_CONFIGURED);
    });
    const Workload work;
    work.run();
    EXPECT_EQ(counting.count(), 2U);
    EXPECT_EQ(work.read_counter(), 1);
}

TEST(Replay, UndoesNothingOfOtherThreads) {
    NEEDS_COUNTERS();
    Counting counting;
    Replaying replaying{3};
    const Tool tool([&] {
        counting.by_callback().start();
        replaying.start();
    });
    const Workload work;
    on_threads(3, [&](int) {
        const Workload own = work.with_new_queue();
        for (int launches = 1; launches <= 5; ++launches) {
            own.launch();
            EXPECT_EQ(own.read_counter(), launches);
        }
    });
    counting.stop();
    EXPECT_EQ(counting.count(), 3U * 5 * 3);
}

TEST(Stalls, AReplayEndsAtAPassThatDoesNotFinishAndRestoresNothingUnderIt) {
    NEEDS_SHORT_STALL_LIMIT();
    NEEDS_COUNTERS();
    Counting counting;
    Replaying replaying{1};
    const Tool tool([&] {
        counting.by_callback();
        replaying.start();
    });
    const Workload work;
    Latch latch;
    latch.open();
    latch.launch_on(work);  // compiles it
    work.finish();

    counting.start();
    replaying.pass_count = 3;
    replaying.story.clear();
    replaying.hooks["pass 1 enter"] = [&](auto) { latch.close(); };
    testing::internal::CaptureStderr();
    latch.launch_on(work);
    EXPECT_NE(testing::internal::GetCapturedStderr().find("a pass did not finish"),
              std::string::npos);
    EXPECT_EQ(replaying.story, story_of(2));
    EXPECT_EQ(counting.count(), 1U);
    latch.open();
    EXPECT_EQ(work.read_counter(), 2);
    EXPECT_EQ(latch.arrivals(), 3);
    counting.stop();
    EXPECT_EQ(counting.count(), 2U);
}

}  // namespace
