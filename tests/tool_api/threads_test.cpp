// The library's own threads: who delivers what, the notices about them, and fork.
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <latch>
#include <set>

#include "tool_api/workload.hpp"

namespace {

long thread_count() {
    using Tasks = std::filesystem::directory_iterator;
    return std::distance(Tasks("/proc/self/task"), Tasks());
}

uint64_t assign_new_thread(const Listener& listener) {
    rocprofiler_callback_thread_t thread{};
    EXPECT_OK(rocprofiler_create_callback_thread(&thread));
    EXPECT_OK(rocprofiler_assign_callback_thread(listener.buffer_id(), thread));
    return thread.handle;
}

// Runs `checks` in a child process, which ends as a program does.
void expect_in_child(const Action& checks) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        checks();
        const int status = testing::Test::HasFailure() ? 1 : 0;
        if (runtime_can_exit_in_forked_child()) std::exit(status);
        std::fflush(stdout);
        std::_Exit(status);
    }
    int ending = -1;
    EXPECT_EQ(waitpid(child, &ending, 0), child);
    EXPECT_EQ(ending, 0);
}

TEST(Threads, BuffersShareOneUnlessAssignedAnother) {
    std::array<Listener, 4> listeners;
    const Tool tool([&] {
        for (Listener& listener : listeners) listener.records(call_records).start();
        EXPECT_EQ(assign_new_thread(listeners[2]), 1U);
        EXPECT_EQ(assign_new_thread(listeners[3]), 2U);
    });
    ping();
    Values threads;
    for (Listener& listener : listeners) {
        listener.flush();
        threads.push_back(listener.only(ping_record).heard_on);
    }
    EXPECT_EQ(threads[0], threads[1]);
    EXPECT_EQ((std::set{this_thread(), threads[1], threads[2], threads[3]}).size(), 4U);
}

TEST(Threads, ABlockedOneDoesNotHoldUpAnother) {
    Listener blocked;
    Listener free;
    std::latch may_return(1);
    const Tool tool([&] {
        blocked.buffer({.watermark_bytes = 0}, [&] { may_return.wait(); });
        blocked.records(call_records).start();
        free.records(call_records).start();
        assign_new_thread(free);
    });
    ping();
    blocked.wait_for(ping_record, 1);
    free.flush();
    EXPECT_EQ(free.count(), 1U);
    may_return.count_down();
}

TEST(Threads, NoticesSurroundACreationInTheOrderOfRegistration) {
    static Names notices;
    const auto note = [](const char* when, rocprofiler_runtime_library_t library, void* who) {
        EXPECT_EQ(library, ROCPROFILER_LIBRARY);
        if (gettid() == getpid()) notices.push_back(when + std::string(static_cast<char*>(who)));
    };
    using Note = decltype(note);
    const auto pre = [](rocprofiler_runtime_library_t at, void* who) { Note()("pre ", at, who); };
    const auto post = [](rocprofiler_runtime_library_t at, void* who) { Note()("post ", at, who); };
    static std::array<char[4], 4> names{"all", "own", "hsa", "one"};
    EXPECT_OK(rocprofiler_at_internal_thread_create(pre, post, 0, names[0]));
    EXPECT_OK(rocprofiler_at_internal_thread_create(pre, post, ROCPROFILER_LIBRARY, names[1]));
    EXPECT_OK(rocprofiler_at_internal_thread_create(pre, post, ROCPROFILER_HSA_LIBRARY, names[2]));
    EXPECT_OK(rocprofiler_at_internal_thread_create(nullptr, post, 0, names[3]));

    const Tool tool([&] {
        rocprofiler_callback_thread_t thread{};
        EXPECT_OK(rocprofiler_create_callback_thread(&thread));
        notices.clear();  // that may have started the default thread too
        EXPECT_OK(rocprofiler_create_callback_thread(&thread));
        EXPECT_EQ(notices, (Names{"pre all", "pre own", "post all", "post own", "post one"}));
    });
}

TEST(Threads, EveryNewOneIsAnnounced) {
    if (runtime_starts_threads_at_any_time())
        GTEST_SKIP() << "the driver starts threads at any time";
    static std::atomic<long> announced{0};
    const Workload work;
    work.run();
    const long before = thread_count();
    EXPECT_OK(rocprofiler_at_internal_thread_create(
        nullptr, [](rocprofiler_runtime_library_t, void*) { ++announced; }, 0, nullptr));
    Listener listener;
    const Tool tool([&] { listener.callbacks(kernel_callbacks).records(kernel_records).start(); });
    work.launch_held().open();
    listener.wait_for(kernel_complete, 1);
    work.finish();
    listener.flush();
    EXPECT_GT(announced, 0);
    EXPECT_LE(thread_count() - before, announced);
}

TEST(Threads, NoneIsCreatedIfEveryToolDeclines) {
    const long before = thread_count();
    EXPECT_OK(rocprofiler_force_configure(
        [](uint32_t, const char*, uint32_t,
           rocprofiler_client_id_t*) -> rocprofiler_tool_configure_result_t* { return nullptr; }));
    EXPECT_EQ(thread_count(), before);
}

TEST(Threads, AForkedChildDeliversItsOwnRecordsOnNewOnes) {
    Listener shared;
    Listener assigned;
    const Tool tool([&] {
        shared.records(call_records).start();
        assigned.records(call_records).start();
        assign_new_thread(assigned);
    });
    ping();
    shared.flush();
    assigned.flush();
    expect_in_child([&] {
        ping(2);
        for (Listener* listener : {&shared, &assigned}) {
            listener->flush();
            const Events records = listener->events();
            ASSERT_EQ(records.size(), 3U);
            EXPECT_EQ(records[2].thread, this_thread());
            EXPECT_NE(records[2].heard_on, records[0].heard_on);
            EXPECT_NE(records[2].heard_on, this_thread());
        }
    });
    ping();
    shared.flush();
    EXPECT_EQ(shared.count(), 2U);
}

TEST(Threads, AForkDuringADeliveryLeavesTheChildAWorkingBuffer) {
    static std::atomic<int> delivered{0};
    static std::latch may_return(1);
    static const pid_t parent = getpid();
    const auto on_records = [](rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                               rocprofiler_record_header_t**, size_t count, void*, uint64_t) {
        delivered += static_cast<int>(count);
        delivered.notify_all();
        if (getpid() == parent) may_return.wait();
    };
    Listener listener;
    rocprofiler_buffer_id_t buffer{};
    const Tool tool([&] {
        EXPECT_OK(rocprofiler_create_buffer(listener.context(), 1, 0,
                                            ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_records, nullptr,
                                            &buffer));
        EXPECT_OK(rocprofiler_configure_buffer_tracing_service(listener.context(), call_records,
                                                               nullptr, 0, buffer));
        listener.start();
    });
    ping();
    delivered.wait(0);
    expect_in_child([&] {
        ping(1000);
        EXPECT_OK(rocprofiler_flush_buffer(buffer));
        EXPECT_EQ(delivered, 1001);
    });
    may_return.count_down();
}

TEST(Threads, AChildDoesNotWaitForItsParentsKernel) {
    Listener listener;
    const Tool tool([&] { listener.records(kernel_records).start(); }, [&] { listener.flush(); });
    const Workload work;
    const Gate gate = work.launch_held();
    expect_in_child([&] {
        tool.finalize();
        EXPECT_EQ(tool.finalize_count(), 1);
        EXPECT_EQ(listener.count(), 0U);
    });
    gate.open();
    work.finish();
    listener.flush();
    EXPECT_EQ(listener.count(kernel_record), 1U);
}

}  // namespace
