// A counted kernel has its agent to itself, and kernels overlap again afterwards.
#include <algorithm>

#include "tool_api/counting/counting.hpp"

namespace {

// The second does not start before the first has ended. `in_between` comes between the launches.
void expect_one_after_the_other(const Workload& work, const Action& in_between = {}) {
    const Workload other = work.with_new_queue();
    Latch latch;
    latch.launch_on(work);
    wait_until([&] { return latch.arrivals() == 1; });
    if (in_between) in_between();
    latch.launch_on(other);
    EXPECT_TRUE(stays_false([&] { return latch.arrivals() == 2; }));
    latch.open();
    other.finish();
    work.finish();
    EXPECT_EQ(latch.arrivals(), 2);
}

void expect_overlap(const Workload& work) {
    const Workload other = work.with_new_queue();
    Latch latch;
    testing::internal::CaptureStderr();
    latch.launch_on(work);
    latch.launch_on(other);
    const auto start_ns = now_ns();
    wait_until([&] { return latch.arrivals() == 2; });
    EXPECT_LT(now_ns() - start_ns, 10'000'000'000U) << "the stall limit let the second in";
    latch.open();
    other.finish();
    work.finish();
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Serialization, LastsAsLongAsTheContextIsActiveEvenForSkippedKernels) {
    NEEDS_WAITING_KERNELS();
    Counting counting;
    const Tool tool([&] { counting.by_callback(); });
    const Workload work;
    expect_overlap(work);
    counting.start();
    counting.start();  // one stop undoes both
    expect_one_after_the_other(work);
    counting.choose = [](auto) { return Counting::Choice{}; };
    expect_one_after_the_other(work);
    counting.stop();
    expect_overlap(work);
    EXPECT_EQ(counting.count(), 2U);
}

TEST(Serialization, ACountedKernelWaitsForOneFromBeforeTheStart) {
    NEEDS_WAITING_KERNELS();
    Counting counting;
    const Tool tool([&] { counting.by_callback(); });
    const Workload work;
    expect_one_after_the_other(work, [&] { counting.start(); });
    counting.stop();
    ASSERT_EQ(counting.count(), 1U);
    EXPECT_GT(first_sum(counting.results()[0].records), 0);
}

TEST(Serialization, AKernelThatIsSubmittedDuringTheDrainWaitsForTheCountedOne) {
    NEEDS_WAITING_KERNELS();
    Counting counting;
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    std::jthread stopper;
    expect_one_after_the_other(work, [&] { stopper = counting.begin_stop(); });
    stopper.join();
    ASSERT_EQ(counting.count(), 1U);
    EXPECT_GT(first_sum(counting.results()[0].records), 0);
    expect_overlap(work);
}

TEST(Serialization, OverlapResumesAfterAStop) {
    NEEDS_COUNTERS();
    Counting counting;
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    work.launch(3);
    counting.stop();
    expect_overlap(work);
}

TEST(Serialization, NoCountedKernelOverlapsAnotherWhileTheContextIsToggled) {
    NEEDS_COUNTERS();
    Listener tracing;
    Counting counting;
    const Tool tool([&] {
        tracing.records(kernel_records).start();
        counting.by_callback();
    });
    const Workload work;
    std::atomic<bool> is_over{false};
    std::atomic<size_t> launches{0};
    on_threads(3, [&](int index) {
        if (index < 2) {
            for (const Workload own = work.with_new_queue(); !is_over; launches += 4) own.run(4);
            return;
        }
        for (int round = 0; round < (known_counters().lets_kernels_wait ? 40 : 6); ++round) {
            const size_t offers = counting.offers();
            counting.start();
            wait_until([&] { return counting.offers() > offers; });
            counting.stop();
            const size_t before = launches;
            wait_until([&] { return launches > before; });
        }
        is_over = true;
    });
    wait_until([&] { return tracing.flush(), tracing.count() == launches; });
    EXPECT_EQ(counting.count(), counting.offers());
    const Events kernels = tracing.events();
    for (const Result& result : counting.results()) {
        EXPECT_GT(first_sum(result.records), 0);
        const auto overlaps = [&counted = result.dispatch](const Event& kernel) {
            return kernel.id != counted.correlation_id.internal &&
                   kernel.start_ns < counted.end_timestamp &&
                   counted.start_timestamp < kernel.end_ns;
        };
        EXPECT_EQ(std::ranges::count_if(kernels, overlaps), 0);
    }
}

TEST(Serialization, StaysWhileEitherOfTwoServicesIsActive) {
    NEEDS_WAITING_KERNELS();
    Counting counting;
    Counting streaming;
    streaming.choose = [](auto) { return Counting::Choice{}; };
    const Tool tool([&] {
        counting.by_callback().start();
        streaming.streams_by_callback().start();
    });
    const Workload work;
    counting.stop();
    expect_one_after_the_other(work);
    counting.start();
    streaming.stop();
    expect_one_after_the_other(work);
    counting.stop();
    expect_overlap(work);
}

TEST(Serialization, LeavesOtherAgentsAlone) {
    NEEDS_WAITING_KERNELS();
    Counting counting;
    const Tool tool([&] { counting.by_callback(); });
    const Workload work;
    const auto elsewhere = workload_on_other_device();
    SKIP_UNLESS(elsewhere, "there is one device");
    EXPECT_OK(
        rocprofiler_dispatch_counting_service_set_agents(counting.context(), &work.agent().id, 1));
    counting.start();
    expect_overlap(*elsewhere);
    EXPECT_EQ(counting.offers(), 0U);
    expect_one_after_the_other(work);
    EXPECT_EQ(counting.offers(), 2U);
}

TEST(Stalls, KernelsThatWaitForEachOtherRunTogetherAndAreNotCounted) {
    NEEDS_SHORT_STALL_LIMIT();
    NEEDS_COUNTERS();
    Counting counting;
    const Tool tool([&] { counting.by_callback().start(); });
    const Workload work;
    const Workload other = work.with_new_queue();
    Latch latch;
    testing::internal::CaptureStderr();
    latch.launch_on(work);
    latch.launch_on(other);
    wait_until([&] { return latch.arrivals() == 2; });
    latch.open();
    other.finish();
    work.finish();
    work.run();
    counting.stop();
    EXPECT_NE(testing::internal::GetCapturedStderr().find("wait for each other"),
              std::string::npos);
    ASSERT_EQ(sorted(user_data_of(counting.results())), from_one_to(3));
    for (const Result& result : counting.results()) {
        EXPECT_EQ(result.records.empty(), result.user_data < 3);
    }
}

}  // namespace
