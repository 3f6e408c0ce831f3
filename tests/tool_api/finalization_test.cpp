// What a tool has been given when its finalize function runs, and what works from then on.
#include <algorithm>
#include <memory>

#include "tool_api/waits.hpp"
#include "tool_api/workload.hpp"

namespace {

void listen_to_everything(Listener& listener) {
    listener.callbacks(code_callbacks).callbacks(kernel_callbacks);
    listener.records(kernel_records).records(retirement_records).start();
}

void expect_nothing_owed(Listener& listener, size_t kernel_count) {
    listener.flush();
    EXPECT_EQ(listener.count(kernel_complete), kernel_count);
    EXPECT_EQ(listener.count(kernel_record), kernel_count);
    EXPECT_EQ(listener.count(object_unload), 1U);
    EXPECT_EQ(listener.count(symbol_unload), Workload::kernels_in_program);
    const Values retired = values(listener.events(retirement), &Event::id);
    for (const Event& kernel : listener.events(kernel_record)) {
        EXPECT_EQ(std::count(retired.begin(), retired.end(), kernel.id), 1);
    }
}

TEST(Finalization, AtExitFollowsTheResultsUnloadsAndRetirementsOfWorkInFlight) {
    Listener listener;
    int runs = 0;
    check_at_exit([&] { EXPECT_EQ(runs, 1); });
    const Tool tool([&] { listen_to_everything(listener); },
                    [&] {
                        ++runs;
                        expect_nothing_owed(listener, 15);
                    });
    const Workload work;
    on_threads(2, [&](int) { work.with_new_queue().launch_slow(5); });
    work.launch_slow(5);
    std::exit(0);
}

TEST(Finalization, AtExitAwaitsTheWorkOfAThreadThatHasEnded) {
    Listener listener;
    check_at_exit([&] { EXPECT_EQ(listener.count(kernel_record), 5U); });
    const Tool tool([&] { listen_to_everything(listener); }, [&] { listener.flush(); });
    on_threads(1, [](int) {
        const Workload work;
        work.launch_slow(5);
    });
    std::exit(0);
}

TEST(Finalization, AtExitAwaitsReadsIntoStaticAndHeapMemory) {
    static int in_static = 0;
    const auto on_heap = std::make_unique<int>();
    Listener listener;
    check_at_exit([&] { EXPECT_EQ(listener.count(), 5U + 2); });
    const Tool tool([&] { listener.records(kernel_records).records(copy_records).start(); },
                    [&] { listener.flush(); });
    const Workload work;
    work.launch_slow(5);
    for (int* place : {&in_static, on_heap.get()}) work.read_counter_into(place);
    std::exit(0);
}

TEST(Finalization, OnRequestFollowsThemToo) {
    Listener listener;
    const Tool tool([&] { listen_to_everything(listener); },
                    [&] { expect_nothing_owed(listener, 5); });
    const Workload work;
    work.launch_slow(5);
    tool.finalize();
    EXPECT_EQ(tool.finalize_count(), 1);
    EXPECT_EQ(finalization_state(), 1);
}

TEST(Finalization, FromACompleteCallbackFollowsTheKernelsBehindThatOne) {
    Listener listener;
    const Tool* self = nullptr;
    const auto finalize_at_first = [&](const Event& event) {
        if (event.name == kernel_complete && event.id == 1) self->finalize();
    };
    check_at_exit([&] { EXPECT_EQ(self->finalize_count(), 1); });
    const Tool tool([&] { listener.callbacks(kernel_callbacks, finalize_at_first).start(); },
                    [&] { EXPECT_EQ(listener.count(kernel_complete), 5U); });
    self = &tool;
    const Workload work;
    const Gate gate = work.launch_held();
    work.launch(4);
    gate.open();
    tool.wait_until_finalized();
    std::exit(0);
}

TEST(Finalization, RetiresTheIdOfAKernelThatCanNeverRun) {
    Listener listener;
    check_at_exit([&] {
        EXPECT_EQ(listener.count(kernel_record), 0U);
        EXPECT_EQ(listener.count(object_unload), 1U);
        EXPECT_EQ(listener.only(retirement).id, listener.only(enqueue_enter).id);
    });
    const Tool tool([&] { listen_to_everything(listener); }, [&] { listener.flush(); });
    Workload().launch_held();
    std::exit(0);
}

// Unloads come after finalization's wait for work, so a kernel that ends there is as late as can
// be.
TEST(Finalization, GivesTheRecordOfACompletionThatItsLastCallbackHeard) {
    Listener listener;
    Action run_late;
    std::atomic<bool> is_finalizing = false;
    const auto end_kernel = [&](const Event& event) {
        if (event.name == object_unload) run_late();
    };
    const auto linger = [&](const Event& event) {
        if (event.name != kernel_complete) return;
        EXPECT_TRUE(stays_false([&] { return is_finalizing.load(); }));
    };
    const Tool tool(
        [&] {
            listener.callbacks(code_callbacks, end_kernel).callbacks(kernel_callbacks, linger);
            listener.records(kernel_records).start();
        },
        [&] {
            is_finalizing = true;
            listener.flush();
        });
    const Workload work;
    run_late = [&, gate = work.launch_held()] {
        gate.open();
        work.finish();
        listener.wait_for(kernel_complete, 1);
    };
    tool.finalize();
    EXPECT_EQ(listener.count(kernel_complete), 1U);
    EXPECT_EQ(listener.count(kernel_record), 1U);
}

TEST(Finalization, FindsContextsStoppedAndBuffersStillUsable) {
    Listener listener;
    const Tool tool([&] { listener.records(call_records).start(); },
                    [&] {
                        int is_active = 1;
                        const rocprofiler_context_id_t context = listener.context();
                        EXPECT_EQ(finalization_state(), -1);
                        EXPECT_OK(rocprofiler_context_is_active(context, &is_active));
                        EXPECT_EQ(is_active, 0);
                        EXPECT_ERROR(rocprofiler_stop_context(context), CONTEXT_NOT_FOUND);
                        EXPECT_ERROR(rocprofiler_start_context(context), CONFIGURATION_LOCKED);
                        ping();
                        listener.flush();
                        EXPECT_OK(rocprofiler_destroy_buffer(listener.buffer_id()));
                    });
    ping(2);
    tool.finalize();
    EXPECT_EQ(listener.count(ping_record), 2U);
}

TEST(Finalization, DoesNotFlushForTheTool) {
    Listener listener;
    check_at_exit([&] { EXPECT_EQ(listener.count(), 0U); });
    const Tool tool([&] { listener.records(call_records).start(); });
    ping();
    std::exit(0);
}

TEST(Finalization, LeavesAnExitHandlerStatusesAndAWorkingRuntime) {
    Listener listener;
    check_at_exit([&] {
        EXPECT_EQ(finalization_state(), 1);
        EXPECT_ERROR(rocprofiler_flush_buffer(listener.buffer_id()), FINALIZED);
        EXPECT_ERROR(rocprofiler_start_context(listener.context()), CONFIGURATION_LOCKED);
        listener.stop();
        ping();
        EXPECT_EQ(listener.count(ping_enter), 1U);
    });
    const Tool tool([&] { listener.callbacks(call_callbacks).records(call_records).start(); });
    ping();
    std::exit(0);
}

TEST(Finalization, LeavesTheProgramRunningUntraced) {
    Listener listener;
    const Tool tool([&] { listen_to_everything(listener.callbacks(call_callbacks)); });
    const Workload work;
    tool.finalize();
    const size_t heard = listener.count();
    work.run(3);
    work.release_program();
    EXPECT_EQ(work.read_counter(), 3);
    EXPECT_EQ(listener.count(), heard);
}

TEST(Finalization, RunsOnceWhenRequestedFromInsideAgainAndAtExit) {
    const Tool* self = nullptr;
    check_at_exit([&] {
        self->finalize();
        EXPECT_EQ(self->finalize_count(), 1);
    });
    const Tool tool({}, [&] { self->finalize(); });
    self = &tool;
    tool.finalize();
    tool.finalize();
    std::exit(0);
}

TEST(Finalization, RunsOnceWhenThreadsRaceForIt) {
    Listener listener;
    const Tool tool([&] { listen_to_everything(listener); },
                    [&] { expect_nothing_owed(listener, 1); });
    Workload().run();
    on_threads(4, [&](int) { tool.finalize(); });
    EXPECT_EQ(tool.finalize_count(), 1);
}

TEST(Finalization, TakesToolsInTheOrderOfPriority) {
    Values order;
    check_at_exit([&] { EXPECT_EQ(order, (Values{0, 1, 2})); });
    const Tool first({}, [&] { order.push_back(0); });
    const Tool second({}, [&] { order.push_back(1); });
    const Tool third({}, [&] { order.push_back(2); });
    std::exit(0);
}

TEST(Finalization, OfOneToolSettlesWithItAndLeavesTheOtherWhole) {
    Listener leaving;
    Listener staying;
    size_t heard = 0;
    check_at_exit([&] {
        EXPECT_EQ(leaving.count(), heard);
        EXPECT_EQ(staying.count(object_unload), 1U);
    });
    const Tool first([&] { listen_to_everything(leaving); },
                     [&] {
                         EXPECT_EQ(finalization_state(), -1);
                         expect_nothing_owed(leaving, 5);
                     });
    const Tool second([&] { listen_to_everything(staying); },
                      [&] { expect_nothing_owed(staying, 7); });
    const Workload work;
    work.launch_slow(5);
    first.finalize();
    heard = leaving.count();
    EXPECT_EQ(first.finalize_count(), 1);
    EXPECT_EQ(finalization_state(), 0);
    EXPECT_EQ(staying.count(object_unload), 0U);
    work.run(2);
    staying.stop();
    std::exit(0);
}

TEST(Finalization, OfOneToolCostsTheOtherNoCalls) {
    Listener staying;
    const Tool* self = nullptr;
    const Tool leaving({}, [&] {
        self->finalize();
        ping();
        on_threads(1, [](int) { ping(); });
    });
    const Tool other([&] { staying.callbacks(call_callbacks).start(); });
    self = &leaving;
    leaving.finalize();
    EXPECT_EQ(leaving.finalize_count(), 1);
    EXPECT_EQ(staying.count(ping_exit), 2U);
}

TEST(Finalization, IsTheLastThatAToolHearsWhileThreadsKeepCalling) {
    Listener listener;
    size_t heard = 0;
    const Tool tool(
        [&] {
            listener.callbacks(call_callbacks).buffer({.watermark_bytes = 0});
            listener.records(call_records).start();
        },
        [&] {
            listener.flush();
            heard = listener.count();
        });
    on_threads(4, [&](int index) {
        if (index == 0) {
            listener.wait_for(ping_exit, 300);
            tool.finalize();
        }
        while (tool.finalize_count() == 0) ping();
        ping(100);
    });
    EXPECT_EQ(listener.count(), heard);
}

}  // namespace
