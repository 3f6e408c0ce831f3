// Internal, ancestor and external ids, the request service, and retirement.
#include <map>
#include <set>

#include "tool_api/workload.hpp"

namespace {

using RequestKind = rocprofiler_external_correlation_id_request_kind_t;

struct Request {
    rocprofiler_thread_id_t thread;
    RequestKind kind;
    rocprofiler_tracing_operation_t operation;
    uint64_t id;
};

// Returns the external id, or nothing to leave it to the stack.
using Supplier = std::function<std::optional<uint64_t>(const Request&)>;

void supply(Listener& listener, const std::vector<RequestKind>& kinds, Supplier& supplier) {
    const auto ask = [](rocprofiler_thread_id_t thread, rocprofiler_context_id_t, RequestKind kind,
                        rocprofiler_tracing_operation_t operation, uint64_t id,
                        rocprofiler_user_data_t* external, void* data) {
        EXPECT_EQ(thread, this_thread());
        const auto answer = (*static_cast<Supplier*>(data))({thread, kind, operation, id});
        external->value = answer.value_or(666);
        return answer ? 0 : 1;
    };
    EXPECT_OK(rocprofiler_configure_external_correlation_id_request_service(
        listener.context(), kinds.data(), kinds.size(), ask, &supplier));
}

Values externals(Listener& listener, const std::string& name) {
    listener.flush();
    return values(listener.events(name), &Event::external);
}

TEST(Correlation, WorkSharesTheIdOfTheCallThatSubmittedIt) {
    Listener calls;
    Listener work_alone;
    const Tool tool([&] {
        calls.callbacks(call_callbacks);
        work_alone.records(kernel_records).records(copy_records).records(allocation_records);
    });
    const Workload work;
    calls.start();
    work_alone.start();
    work.allocate(4);
    work.write(4);
    work.run();
    work_alone.flush();
    const auto id_of = [&](const Function& call) { return calls.only(call.enter()).id; };
    EXPECT_EQ(work_alone.only("MEMORY_ALLOCATION_ALLOCATE record").id, id_of(api.allocate));
    EXPECT_EQ(work_alone.only("MEMORY_COPY_HOST_TO_DEVICE record").id, id_of(api.write));
    EXPECT_EQ(work_alone.only(kernel_record).id, id_of(api.launch));
}

TEST(Correlation, IdsAreUniqueAcrossThreads) {
    Listener listener;
    const Tool tool([&] { listener.records(call_records).start(); });
    on_threads(4, [](int) { ping(3000); });
    listener.flush();
    const Values ids = values(listener.events(), &Event::id);
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 12'000U);
    EXPECT_EQ(sorted(ids).front(), 1U);
}

TEST(Correlation, ACallFromACallbackIsTracedWithItsAncestor) {
    Listener listener;
    const auto nest = [](const Event& event) {
        if (event.name == ping_enter && event.id < 3) ping();
    };
    const Tool tool(
        [&] { listener.callbacks(call_callbacks, nest).records(call_records).start(); });
    ping(2);
    listener.flush();
    EXPECT_EQ(values(listener.events(ping_enter), &Event::ancestor), (Values{0, 1, 2, 0}));
    for (const std::string& name : {ping_exit, ping_record}) {
        EXPECT_EQ(values(listener.events(name), &Event::id), (Values{3, 2, 1, 4}));
        EXPECT_EQ(values(listener.events(name), &Event::ancestor), (Values{2, 1, 0, 0}));
    }
}

TEST(Correlation, AnAncestorIsNeverOfAnotherThread) {
    Listener listener;
    const auto call_elsewhere = [](const Event& event) {
        if (event.name == ping_exit && event.id == 1) on_threads(1, [](int) { ping(); });
    };
    const Tool tool([&] { listener.callbacks(call_callbacks, call_elsewhere).start(); });
    ping();
    EXPECT_EQ(values(listener.events(ping_enter), &Event::ancestor), (Values{0, 0}));
}

TEST(ExternalIds, FormAStack) {
    Listener listener;
    const Tool tool([&] { listener.records(call_records).start(); });
    ping();
    listener.push(1);
    listener.push(2);
    ping();
    EXPECT_EQ(listener.pop(), 2U);
    ping();
    EXPECT_EQ(listener.pop(), 1U);
    EXPECT_EQ(listener.pop(), 0U);
    ping();
    EXPECT_EQ(externals(listener, ping_record), (Values{0, 2, 1, 0}));
}

TEST(ExternalIds, AWorkerInheritsTheMainThreadsUnlessItHasItsOwn) {
    Listener listener;
    Listener other;
    const Tool tool([&] {
        listener.records(call_records).start();
        other.records(call_records).start();
    });
    const rocprofiler_thread_id_t main_thread = this_thread();
    listener.push(7);
    on_threads(1, [&](int) {
        ping();
        listener.push(8);
        ping();
        EXPECT_EQ(listener.pop(), 8U);
        ping();
        EXPECT_EQ(listener.pop(), 0U);
        listener.push(9, main_thread);
        ping();
    });
    ping();
    EXPECT_EQ(externals(listener, ping_record), (Values{7, 8, 7, 9, 9}));
    EXPECT_EQ(externals(other, ping_record), Values(5, 0));
}

TEST(ExternalIds, WorkKeepsTheOneItWasSubmittedWith) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(kernel_callbacks).records(kernel_records).records(copy_records).start();
    });
    const Workload work;
    listener.push(7);
    const Gate gate = work.launch_held();
    on_threads(1, [&](int) { work.write(4); });
    listener.pop();
    listener.push(8);
    gate.open();
    work.finish();
    EXPECT_EQ(externals(listener, ""), Values(5, 7));
}

TEST(ExternalIds, APushInEnterAppliesToThatOperation) {
    Listener of_calls;
    Listener of_kernels;
    const auto push_while_open = [](Listener& listener) {
        return [&listener](const Event& event) {
            if (event.name.ends_with(" enter")) listener.push(40);
            if (event.name.ends_with(" exit")) listener.pop();
        };
    };
    const Tool tool([&] {
        of_calls.callbacks(call_callbacks, push_while_open(of_calls));
        of_calls.records(call_records).records(kernel_records).start();
        of_kernels.callbacks(kernel_callbacks, push_while_open(of_kernels));
        of_kernels.records(kernel_records).start();
    });
    Workload().run();
    EXPECT_EQ(externals(of_calls, api.finish.enter()), Values{0});
    EXPECT_EQ(externals(of_calls, api.finish.exit()), Values{40});
    EXPECT_EQ(externals(of_calls, api.finish.record()), Values{40});
    EXPECT_EQ(externals(of_calls, kernel_record), Values{40});
    EXPECT_EQ(externals(of_kernels, ""), (Values{0, 40, 40, 40}));
}

TEST(RequestService, IsAskedOnceBeforeEnterAndMayLeaveItToTheStack) {
    Listener listener;
    Values asked;
    Supplier odd_calls = [&](const Request& request) {
        EXPECT_EQ(request.kind, api.requests);
        EXPECT_EQ(request.operation, api.ping.id);
        EXPECT_EQ(listener.count(ping_enter), asked.size());
        asked.push_back(request.id);
        return request.id % 2 == 1 ? std::optional(100 + request.id) : std::nullopt;
    };
    const Tool tool([&] {
        supply(listener, {}, odd_calls);
        listener.callbacks(call_callbacks).records(call_records).start();
    });
    listener.push(7);
    ping(3);
    EXPECT_EQ(asked, (Values{1, 2, 3}));
    for (const std::string& name : {ping_enter, ping_exit, ping_record}) {
        EXPECT_EQ(externals(listener, name), (Values{101, 7, 103})) << name;
    }
}

TEST(RequestService, IsAskedOnlyForItsKindsAndItsContext) {
    Listener listener;
    Listener other;
    const std::vector kinds{ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_ALLOCATION,
                            ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY,
                            ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH};
    std::vector<RequestKind> asked;
    Supplier count_up = [&](const Request& request) {
        asked.push_back(request.kind);
        return std::optional(asked.size());
    };
    const Tool tool([&] {
        listener.records(call_records).records(allocation_records).records(copy_records);
        listener.callbacks(kernel_callbacks).records(kernel_records);
        other.records(kernel_records).start();
    });
    const Workload work;
    listener.start();
    supply(listener, kinds, count_up);  // allowed at any time
    work.allocate(4);
    work.write(4);
    work.run();
    EXPECT_EQ(asked, kinds);
    EXPECT_EQ(externals(listener, "MEMORY_ALLOCATION_ALLOCATE record"), Values{1});
    EXPECT_EQ(externals(listener, "MEMORY_COPY_HOST_TO_DEVICE record"), Values{2});
    EXPECT_EQ(externals(listener, enqueue_enter), Values{3});
    EXPECT_EQ(externals(listener, kernel_record), Values{3});
    EXPECT_EQ(externals(listener, api.launch.record()), Values{0});
    EXPECT_EQ(externals(other, kernel_record), Values{0});
}

TEST(Retirement, ComesOnceForEachIdAfterEveryRecordThatBearsIt) {
    Listener listener;
    const Tool tool([&] {
        listener.buffer({.size_bytes = 1}).records(call_records).records(kernel_records);
        listener.records(copy_records).records(allocation_records).records(retirement_records);
        listener.start();
    });
    const Workload work;
    on_threads(3, [&](int) {
        for (int round = 0; round < 200; ++round) {
            work.launch();
            work.write(4);
            work.allocate(4).release();
        }
        work.finish();
    });
    listener.flush();

    std::map<uint64_t, Events> by_id;
    for (const Event& event : listener.events()) by_id[event.id].push_back(event);
    EXPECT_GT(by_id.size(), 3U * 200 * 4);
    EXPECT_EQ(listener.count(retirement), by_id.size());
    for (const auto& [id, events] : by_id) {
        ASSERT_GE(events.size(), 2U) << id;
        ASSERT_EQ(events.back().name, retirement) << id;
        for (const Event& event : events) ASSERT_LE(event.end_ns, events.back().end_ns) << id;
    }
}

TEST(Retirement, WaitsForTheKernelAndGoesToTheContextsThatSawTheId) {
    Listener stopped;
    Listener started;
    const Tool tool([&] {
        stopped.records(call_records, {api.launch.id});
        stopped.records(kernel_records).records(retirement_records).start();
        started.records(kernel_records).records(retirement_records);
    });
    const Workload work;
    const Gate gate = work.launch_held();
    stopped.stop();
    started.start();
    stopped.flush();
    EXPECT_EQ(stopped.count(retirement), 0U);
    gate.open();
    work.finish();
    stopped.flush();
    started.flush();
    EXPECT_EQ(stopped.names(), (Names{api.launch.record(), kernel_record, retirement}));
    EXPECT_EQ(started.names(), Names{});
}

TEST(Retirement, ReachesAContextThatTracesNothingElse) {
    Listener calls;
    Listener retirements;
    const Tool tool([&] {
        calls.callbacks(call_callbacks).start();
        retirements.records(retirement_records).start();
    });
    ping(3);
    retirements.flush();
    EXPECT_EQ(values(retirements.events(), &Event::id), (Values{1, 2, 3}));
}

}  // namespace
