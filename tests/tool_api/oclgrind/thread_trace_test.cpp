// The thread trace services: who gets which trace, and when.
#include <algorithm>

#include "tool_api/oclgrind/tracing.hpp"
#include "tool_api/opencl/handles.hpp"
#include "tool_api/waits.hpp"

namespace {

constexpr uint64_t mebibyte = 1 << 20;
const Parameters small_buffer{{ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE, {mebibyte}}};

// Oclgrind runs a queue inside clFlush, where it would spin on the user event.
Gate launch_behind_user_event(const Workload& work) {
    const Handles& cl = work.handles();
    cl_event event = cl.new_user_event();
    CHECK(launch(cl.queue, cl.increment, nullptr, event));
    return {[event] { CHECK(clSetUserEventStatus(event, CL_COMPLETE)); }};
}

// Its trace has several MiB, in addresses that do not repeat.
void launch_large(const Workload& work) {
    const Handles& cl = work.handles();
    cl_program program = cl.new_program(R"(kernel void scatter(global volatile uint* values) {
        for (uint round = 0; round < 400000; ++round) values[round * round * 40503u >> 12] += 1;
    })");
    cl_kernel kernel = clCreateKernel(program, "scatter", nullptr);
    cl_mem values = cl.new_buffer(4 * mebibyte);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &values));
    CHECK(launch(cl.queue, kernel));
}

TEST(DispatchTrace, EachDispatchInFlightAtAStopYieldsItsOwnTrace) {
    Listener retirements;
    Tracing tracing;
    const Tool tool([&] {
        retirements.buffer({.watermark_bytes = 0}).records(retirement_records).start();
        tracing.dispatches().start();
    });
    const Workload work;
    const std::array gates{launch_behind_user_event(work), launch_behind_user_event(work),
                           launch_behind_user_event(work)};
    std::atomic<bool> has_stopped = false;
    const std::jthread stopper = tracing.begin_stop([&] { has_stopped = true; });
    for (size_t opened = 1; opened <= gates.size(); ++opened) {
        EXPECT_TRUE(stays_false([&] { return tracing.count() >= opened || has_stopped; }));
        gates[opened - 1].open();
        wait_until([&] { return tracing.count() >= opened; });
        ASSERT_EQ(tracing.user_data(), from_one_to(opened));
        EXPECT_EQ(decode(tracing.traces().back().bytes).work_items, 1U);
        // Its id retires only when nothing is kept for it any more.
        wait_until([&] {
            return std::ranges::count(values(retirements.events(retirement), &Event::id),
                                      tracing.offers()[opened - 1].correlation.internal) == 1;
        });
    }
}

TEST(DispatchTrace, WindowsWithoutAnyWaitGiveOneTraceEach) {
    Tracing tracing;
    const Tool tool([&] { tracing.dispatches(); });
    const Workload work;
    for (size_t window = 1; window <= 4; ++window) {
        work.launch();
        tracing.start();
        work.launch();
        tracing.stop();
        EXPECT_EQ(tracing.user_data(), from_one_to(window));
    }
    EXPECT_EQ(work.read_counter(), 8);
}

TEST(DispatchTrace, TheToolChoosesWithTheIdsThatTracingGives) {
    Listener kernels;
    Tracing tracing;
    tracing.choose = [](const Offer& offer) { return offer.dispatch == 2; };
    const Tool tool([&] {
        kernels.buffer().records(kernel_records).start();
        tracing.dispatches().start();
    });
    const Workload work;
    EXPECT_OK(rocprofiler_push_external_correlation_id(tracing.context(), this_thread(), {42}));
    work.run(3);
    tracing.stop();
    kernels.flush();
    EXPECT_EQ(tracing.user_data(), Values{2});
    ASSERT_EQ(tracing.offers().size(), 3U);
    ASSERT_EQ(kernels.count(kernel_record), 3U);
    for (const Event& event : kernels.events(kernel_record)) {
        const auto& info = event.as<KernelRecord>().dispatch_info;
        const Offer offer = tracing.offers().at(info.dispatch_id - 1);
        EXPECT_EQ(offer.agent, info.agent_id.handle);
        EXPECT_EQ(offer.queue, info.queue_id.handle);
        EXPECT_EQ(offer.kernel, info.kernel_id);
        EXPECT_EQ(offer.correlation.internal, event.id);
        EXPECT_EQ(offer.correlation.external.value, 42U);
    }
}

TEST(DispatchTrace, IsBoundedByEachContextsOwnBuffer) {
    Tracing small;
    Tracing large;
    const Tool tool([&] {
        small.dispatches(small_buffer).start();
        large.dispatches().start();
    });
    const Workload work;
    launch_large(work);
    work.finish();
    small.stop();
    large.stop();
    const std::string part = small.traces().at(0).bytes;
    const std::string whole = large.traces().at(0).bytes;
    EXPECT_EQ(part.size(), mebibyte);
    EXPECT_TRUE(whole.starts_with(part));
    EXPECT_TRUE(decode(part).has_lost_data);
    EXPECT_FALSE(decode(whole).has_lost_data);
    EXPECT_GT(decode(part).instructions, 0U);
}

TEST(DispatchTrace, OfAKernelInFlightPrecedesTheFinalizeFunction) {
    Tracing tracing;
    const Tool tool([&] { tracing.dispatches().start(); },
                    [&] { EXPECT_EQ(tracing.user_data(), from_one_to(2)); });
    const Workload work;
    work.launch(2);
}

TEST(DeviceTrace, HasTheKernelsOfItsWindowAndComesInsideTheStop) {
    Tracing tracing;
    const Tool tool([&] { tracing.device(); });
    const Workload work;
    for (size_t window = 1; window <= 2; ++window) {
        work.launch();
        tracing.start();
        work.run(static_cast<int>(window));
        work.launch();
        EXPECT_EQ(tracing.count(), window - 1);
        tracing.stop();
        ASSERT_EQ(tracing.count(), window);
        const Trace trace = tracing.traces().back();
        EXPECT_EQ(trace.heard_on, this_thread());
        EXPECT_EQ(trace.user_data, Tracing::device_user_data);
        EXPECT_EQ(decode(trace.bytes).work_items, window + 1);
        EXPECT_FALSE(decode(trace.bytes).has_lost_data);
    }
}

TEST(DeviceTrace, SharesOneBufferAmongItsKernels) {
    Tracing tracing;
    const Tool tool([&] { tracing.device(small_buffer).start(); });
    const Workload work;
    work.launch();
    launch_large(work);
    work.run();
    tracing.stop();
    ASSERT_EQ(tracing.count(), 1U);
    EXPECT_LE(tracing.traces()[0].bytes.size(), mebibyte);
    EXPECT_TRUE(decode(tracing.traces()[0].bytes).has_lost_data);
    EXPECT_EQ(work.read_counter(), 2);
}

TEST(DeviceTrace, ThatIsNeverStoppedPrecedesTheFinalizeFunction) {
    Tracing tracing;
    const Tool tool([&] { tracing.device().start(); },
                    [&] { EXPECT_EQ(decode(tracing.traces().at(0).bytes).work_items, 2U); });
    const Workload work;
    work.launch(2);
    tool.finalize();
    EXPECT_EQ(tracing.count(), 1U);
}

TEST(Stalls, AKernelThatOutlastsTheStopOfADeviceTraceIsDeliveredLater) {
    NEEDS_SHORT_STALL_LIMIT();
    Tracing tracing;
    const Tool tool([&] { tracing.device().start(); });
    const Workload work;
    work.run();
    const Gate gate = launch_behind_user_event(work);
    tracing.stop();
    EXPECT_EQ(tracing.count(), 1U);
    gate.open();
    work.finish();
    wait_until([&] { return tracing.count() == 2; });
    for (const Trace& trace : tracing.traces()) EXPECT_EQ(decode(trace.bytes).work_items, 1U);
}

TEST(Stalls, AStopRunsNothingThatWaitsForAUserEventThroughAnotherQueue) {
    NEEDS_SHORT_STALL_LIMIT();
    Tracing tracing;
    const Tool tool([&] { tracing.dispatches().start(); });
    const Workload work;
    const Handles& cl = work.handles();
    cl_event user_event = cl.new_user_event();
    cl_event marker = nullptr;
    CHECK(clEnqueueMarkerWithWaitList(cl.new_queue(), 1, &user_event, &marker));
    work.launch();
    CHECK(launch(cl.queue, cl.increment, nullptr, marker));
    tracing.stop();
    EXPECT_EQ(tracing.user_data(), from_one_to(1));
    CHECK(clSetUserEventStatus(user_event, CL_COMPLETE));
    EXPECT_EQ(work.read_counter(), 2);
    wait_until([&] { return tracing.count() == 2; });
}

TEST(SimulatedQueue, CallbacksComeOnTheProgramsThreadAlthoughAStopRanTheirCommand) {
    Tracing tracing;
    const Tool tool([&] { tracing.dispatches().start(); });
    const Workload work;
    Values heard_on;
    const auto note = [](cl_event, cl_int status, void* all) {
        EXPECT_EQ(status, CL_COMPLETE);
        static_cast<Values*>(all)->push_back(this_thread());
    };
    cl_event event = nullptr;
    CHECK(launch(work.handles().new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                 work.handles().increment, &event));
    CHECK(clSetEventCallback(event, CL_COMPLETE, note, &heard_on));
    tracing.stop();
    EXPECT_EQ(tracing.count(), 1U);
    CHECK(clSetEventCallback(event, CL_COMPLETE, note, &heard_on));
    CHECK(clWaitForEvents(1, &event));
    EXPECT_EQ(heard_on, Values(2, this_thread()));
}

TEST(SimulatedQueue, SurvivesStopsFromAnotherThread) {
    Tracing tracing;
    const Tool tool([&] { tracing.dispatches(); });
    const Workload work;
    std::jthread toggler([&](const std::stop_token& token) {
        while (!token.stop_requested()) {
            const size_t offered = tracing.offers().size();
            tracing.start();
            wait_until([&] { return tracing.offers().size() > offered || token.stop_requested(); });
            tracing.stop();
        }
    });
    int launches = 0;
    for (size_t stops = 0; stops < 50; ++stops) {
        const size_t offered = tracing.offers().size();
        for (; tracing.offers().size() == offered; ++launches) work.run();
        work.launch(3);
        launches += 3;
        if (stops % 2 == 0) wait_until([&] { return tracing.count() == tracing.offers().size(); });
    }
    toggler = {};
    EXPECT_EQ(work.read_counter(), launches);
    EXPECT_EQ(tracing.user_data(), from_one_to(tracing.offers().size()));
}

TEST(ThreadTraceStatuses, NameWhatIsWrongAndChangeNothing) {
    Tracing by_dispatch;
    Tracing by_device;
    const Tool tool([&] {
        const auto context = by_dispatch.context();
        const auto ignore = [](rocprofiler_agent_id_t, int64_t, void*, size_t,
                               rocprofiler_user_data_t) {};
        const auto device = [](auto in, auto agent, auto callback) {
            return rocprofiler_configure_device_thread_trace_service({in}, {agent}, nullptr, 0,
                                                                     callback, {});
        };
        EXPECT_ERROR(device(999U, oclgrind_agent(), ignore), CONTEXT_NOT_FOUND);
        EXPECT_ERROR(device(context, oclgrind_agent(), nullptr), INVALID_ARGUMENT);
        EXPECT_ERROR(device(context, 999U, ignore), AGENT_NOT_FOUND);
        EXPECT_ERROR(device(context, host_agent().id, ignore), AGENT_ARCH_NOT_SUPPORTED);
        EXPECT_ERROR(rocprofiler_configure_dispatch_thread_trace_service(
                         context, oclgrind_agent(), nullptr, 0, nullptr, ignore, nullptr),
                     INVALID_ARGUMENT);
        const Parameters wrong{{ROCPROFILER_THREAD_TRACE_PARAMETER_LAST, {1}},
                               {ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK, {0}},
                               {ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE, {mebibyte - 1}},
                               {ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE, {UINT64_MAX}},
                               {ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU, {16}},
                               {ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT, {16}}};
        for (const auto& parameter : wrong) {
            EXPECT_ERROR(by_dispatch.try_dispatches({parameter}), INVALID_ARGUMENT);
        }
        const Parameters serialize_all{{ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL, {1}}};
        EXPECT_ERROR(by_device.try_device(serialize_all), INVALID_ARGUMENT);

        EXPECT_ERROR(by_dispatch.dispatches(serialize_all).try_device(), CONTEXT_INVALID);
        EXPECT_ERROR(by_device.device().try_dispatches(), CONTEXT_INVALID);
        EXPECT_ERROR(by_device.try_device(), SERVICE_ALREADY_CONFIGURED);
    });
    EXPECT_ERROR(by_dispatch.try_dispatches(), CONFIGURATION_LOCKED);
}

}  // namespace
