// Holding kernels for their turn changes nothing that the program can see.
#include "tool_api/opencl/counted.hpp"

namespace {

using Gates = Counted;

cl_int state_of(cl_event event) {
    cl_int state = 0;
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr));
    return state;
}

cl_event launched(cl_command_queue queue, cl_kernel kernel, cl_event after = nullptr) {
    cl_event event = nullptr;
    CHECK(launch(queue, kernel, &event, after));
    return event;
}

void await(cl_event event) { CHECK(clWaitForEvents(1, &event)); }

TEST_F(Gates, AKernelBehindAUserEventKeepsNoOtherWaiting) {
    start();
    const Workload other_context;
    const Gate held = work->launch_held();
    work->launch();
    const Workload behind_copy = work->with_new_queue();
    const Gate held_copy = behind_copy.write_held(4);
    behind_copy.launch();
    work->with_new_queue().run();
    other_context.run();
    counting.wait_for(2);
    EXPECT_EQ(sorted(user_data_of(counting.results())), (Values{4, 5}));
    held.open();
    held_copy.open();
    EXPECT_EQ(successes(), std::vector(5, true));
    EXPECT_EQ(work->read_counter(), 2);
}

TEST_F(Gates, NorDoesOneFromBeforeTheStart) {
    start();
    counting.stop();
    const Gate held = work->launch_held();
    counting.start();
    work->with_new_queue().run();
    EXPECT_EQ(successes(), std::vector{true});
    held.open();
    EXPECT_EQ(work->read_counter(), 1);
}

TEST_F(Gates, AnOutOfOrderQueueKeepsOnlyTheOrderThatIsAskedFor) {
    const Handles& cl = start();
    cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event later = cl.new_user_event();
    cl_event first = launched(queue, cl.increment, later);
    await(launched(queue, cl.increment));
    CHECK(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
    cl_event behind_barrier = launched(queue, cl.increment);
    cl_event on_other_queue = launched(cl.new_queue(), cl.increment, first);
    work->run();
    EXPECT_EQ(work->read_counter(), 2);
    cl_event after_old_barrier = nullptr;
    cl_command_queue old_style = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    CHECK(clEnqueueMarkerWithWaitList(old_style, 1, &later, nullptr));
    CHECK(clEnqueueBarrier(old_style));
    CHECK(launch(old_style, cl.increment, &after_old_barrier));
    work->run();
    CHECK(clSetUserEventStatus(later, CL_COMPLETE));
    await(after_old_barrier);
    await(behind_barrier);
    await(on_other_queue);
    EXPECT_EQ(successes(), std::vector(7, true));
    EXPECT_EQ(work->read_counter(), 7);
}

TEST_F(Gates, KernelsBehindAFailureFailAndLeaveTheDeviceToOthers) {
    const Handles& cl = start();
    cl_event doomed = cl.new_user_event();
    cl_command_queue queue = cl.new_queue();
    cl_event first = launched(queue, cl.increment, doomed);
    cl_event second = launched(queue, cl.increment);
    CHECK(clSetUserEventStatus(doomed, -1));
    work->run();
    EXPECT_LT(state_of(first), 0);
    EXPECT_LT(state_of(second), 0);
    EXPECT_EQ(successes(), (std::vector{false, false, true}));
    EXPECT_EQ(work->read_counter(), 1);

    // Some versions of PoCL leave this one queued for ever.
    launched(cl.new_queue(), cl.increment, doomed);
    work->run();
    wait_until([&] { return std::ranges::count(user_data_of(counting.results()), 5) == 1; });
    for (const Result& result : counting.results()) {
        EXPECT_EQ(result.records.empty(), result.user_data != 3 && result.user_data != 5);
    }
    std::_Exit(HasFailure() ? 1 : 0);
}

TEST_F(Gates, ARefusedLaunchHasItsOwnErrorAndHoldsUpNothing) {
    const Handles& cl = start();
    cl_event never = cl.new_user_event();
    cl_event untouched = never;
    EXPECT_EQ(launch(cl.queue, clCreateKernel(cl.program, "stage", nullptr), &untouched, never),
              CL_INVALID_KERNEL_ARGS);
    EXPECT_EQ(untouched, never);
    CHECK(clEnqueueTask(cl.queue, cl.increment, 0, nullptr, nullptr));
    EXPECT_EQ(work->read_counter(), 1);
    EXPECT_EQ(successes(), std::vector{true});
}

TEST_F(Gates, TheRuntimeJudgesAWaitListAsItWouldOtherwise) {
    const Handles& cl = start();
    cl_event foreign = Handles().new_user_event();
    CHECK(clSetUserEventStatus(foreign, CL_COMPLETE));
    cl_event none = nullptr;
    const auto verdicts = [&] {
        const auto with = [&](cl_uint count, const cl_event* list) {
            const cl_int status = clEnqueueTask(cl.queue, cl.increment, count, list, nullptr);
            work->finish();
            return status;
        };
        return std::array{with(0, &foreign), with(1, &none), with(1, &foreign)};
    };
    const auto counted = verdicts();
    counting.stop();
    EXPECT_EQ(verdicts(), counted);
    EXPECT_EQ(work->read_counter(), 2 * std::ranges::count(counted, CL_SUCCESS));
}

TEST_F(Gates, LeaveNoReferenceBehind) {
    const Handles& cl = start();
    const auto references_to = [](cl_event event) {
        cl_uint count = 0;
        CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, nullptr));
        return count;
    };
    const auto context_references = [&] {
        cl_uint count = 0;
        CHECK(clGetContextInfo(cl.context, CL_CONTEXT_REFERENCE_COUNT, 4, &count, nullptr));
        return count;
    };
    cl_kernel empty = kernel_of(cl.new_program("kernel void empty() {}"));
    const cl_uint at_first = context_references();
    for (const cl_int outcome : {CL_COMPLETE, -1}) {
        cl_command_queue queue = cl.new_queue();
        cl_event later = cl.new_user_event();
        cl_event kernel = launched(queue, empty, later);
        cl_event marker = nullptr;
        CHECK(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker));
        EXPECT_EQ(references_to(later), 1U);
        EXPECT_TRUE(calls_back_late(cl) || references_to(kernel) == references_to(marker));
        CHECK(clSetUserEventStatus(later, outcome));
        CHECK(clFinish(queue));
        for (cl_event event : {later, kernel, marker}) CHECK(clReleaseEvent(event));
        CHECK(clReleaseCommandQueue(queue));
        wait_until([&] { return context_references() == at_first; });
    }
}

TEST_F(Gates, ThreadsCanShareAQueueWhileCountingStartsAndStops) {
    start();
    on_threads(3, [&](int index) {
        for (int round = 0; round < 200; ++round) {
            index == 0 ? (counting.stop(), counting.start()) : work->run(2);
        }
    });
    EXPECT_EQ(work->read_counter(), 800);
    EXPECT_EQ(successes(), std::vector(counting.offers(), true));
}

TEST_F(Gates, AKernelWhoseLaunchReturnsLateIsSeenToEndBehindALaterOne) {
    static std::atomic<int> launches{0};
    static std::atomic<bool> may_return{false};
    start(known_counters().dispatch, [] {
        const auto linger = [](rocprofiler_callback_tracing_record_t record,
                               rocprofiler_user_data_t*, void*) {
            if (record.phase != ROCPROFILER_CALLBACK_PHASE_EXIT || ++launches > 1) return;
            wait_until([] { return may_return.load(); });
        };
        rocprofiler_context_id_t context{};
        rocprofiler_tracing_operation_t enqueue = ROCPROFILER_KERNEL_DISPATCH_ENQUEUE;
        EXPECT_OK(rocprofiler_create_context(&context));
        EXPECT_OK(rocprofiler_configure_callback_tracing_service(
            context, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, &enqueue, 1, linger, nullptr));
        EXPECT_OK(rocprofiler_start_context(context));
    });
    counting.stop();
    std::jthread uncounted([&] { work->launch(); });
    wait_until([] { return launches == 1; });
    counting.start();
    work->launch();
    may_return = true;
    uncounted.join();
    EXPECT_EQ(work->read_counter(), 2);
    EXPECT_EQ(successes(), std::vector{true});
}

TEST_F(Gates, AStopInAnEventCallbackDoesNotWaitForTheKernelsBehindIt) {
    const Handles& cl = start();
    static std::atomic<bool> has_stopped{false};
    const auto stop = [](cl_event, cl_int, void* service) {
        static_cast<Counting*>(service)->stop();
        has_stopped = true;
    };
    cl_event later = cl.new_user_event();
    CHECK(
        clSetEventCallback(launched(cl.queue, cl.increment, later), CL_COMPLETE, stop, &counting));
    work->launch();
    testing::internal::CaptureStderr();
    CHECK(clSetUserEventStatus(later, CL_COMPLETE));
    wait_until([] { return has_stopped.load(); });
    counting.wait_for(2);
    EXPECT_EQ(testing::internal::GetCapturedStderr().find("stall limit"), std::string::npos);
}

TEST_F(Gates, ACommandBufferWaitsForItsTurnAndIsNotCounted) {
    const Handles& cl = start();
    cl.require_extension("cl_khr_command_buffer");
    const void* const none = nullptr;
    const size_t one = 1;
    cl_command_queue queue = cl.new_queue();
    auto* buffer = cl.call<void*>("clCreateCommandBufferKHR", 1U, &queue, none, none);
    CHECK(cl.call("clCommandNDRangeKernelKHR", buffer, none, none, cl.increment, 1U, none, &one,
                  &one, 0U, none, none, none));
    CHECK(cl.call("clFinalizeCommandBufferKHR", buffer));
    Latch latch;
    latch.launch_on(*work);
    wait_until([&] { return latch.arrivals() == 1; });
    cl_event event = nullptr;
    expect_message("command buffers are not counted", [&] {
        CHECK(cl.call("clEnqueueCommandBufferKHR", 0U, none, buffer, 0U, none, &event));
        EXPECT_TRUE(stays_false([&] { return state_of(event) == CL_COMPLETE; }));
        latch.open();
        await(event);
    });
    EXPECT_EQ(work->read_counter(), 2);
    EXPECT_EQ(successes(), std::vector{true});
}

}  // namespace
