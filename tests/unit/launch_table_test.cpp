#include "backends/cuda/launch_table.hpp"

#include "base/clock.hpp"
#include "unit/support.hpp"

namespace warpwave::cuda {
namespace {

using Expect = LaunchTable::Expect;
using Work = runtime::Submission::Work;

class LaunchTableTest : public ::testing::Test {
  protected:
    void open(std::uint32_t call, Work work = Work::kernel, Expect expect = Expect::one_kernel) {
        table.open(call, runtime::Submission(work), expect);
    }

    template <typename Event = records::KernelDispatch>
    void deliver(std::uint32_t call) {
        table.deliver(std::array{Activity{call, {Event{}}}}, boottime_ns());
    }

    testing::Listener listener{runtime::Topic::kernels, runtime::Topic::copies};
    LaunchTable table;
};

TEST_F(LaunchTableTest, ARecordMayComeBeforeItsCallReturns) {
    open(1);
    deliver(1);
    table.call_returned(1, 1);
    table.retire(2);
    EXPECT_NE(listener.dispatches.at(0).work.correlation, CorrelationId::none);
    EXPECT_EQ(listener.unfinished, 0);
    EXPECT_EQ(listener.lost, 0);
}

TEST_F(LaunchTableTest, AGraphIsUnfinishedUntilItsLastBufferIsBack) {
    open(1, {.kernels = 1, .copies = 1}, Expect::anything);
    table.call_returned(1, 2);
    deliver(1);
    table.retire(2);
    EXPECT_EQ(listener.unfinished, 2);
    deliver<records::MemoryCopy>(1);
    table.retire(3);
    EXPECT_EQ(listener.unfinished, 0);
    EXPECT_EQ(listener.copies.at(0).work.correlation, listener.dispatches.at(0).work.correlation);
}

TEST_F(LaunchTableTest, AGraphIsFinishedOnceTheNextRecordIsAnotherCalls) {
    open(1, {.kernels = 1, .copies = 1}, Expect::anything);
    open(2);
    deliver(1);
    table.deliver(std::array{Activity{1, {records::KernelDispatch{}}}}, boottime_ns(), 1);
    EXPECT_EQ(listener.unfinished, 3);
    table.deliver(std::array{Activity{2, {records::KernelDispatch{}}}}, boottime_ns(), 1);
    EXPECT_EQ(listener.unfinished, 0);
}

TEST_F(LaunchTableTest, OnlyAKernelThatShouldHaveARecordIsLostWithoutOne) {
    open(1);  // still in its call
    open(2);
    table.call_failed(2);
    open(3, Work::kernel, Expect::anything);  // captured
    open(4, Work::copy, Expect::any_copies);  // empty
    open(5);
    for (const std::uint32_t call : {3, 4, 5}) table.call_returned(call, 0);
    table.retire(1);
    EXPECT_EQ(listener.lost, 1);
    EXPECT_EQ(listener.unfinished, 1);
}

TEST_F(LaunchTableTest, DropsThatCuptiReportsAreNotCountedTwice) {
    for (const std::uint32_t call : {1, 2, 3}) {
        open(call);
        table.call_returned(call, 0);
    }
    table.report_dropped(2);
    table.retire(1);
    EXPECT_EQ(listener.lost, 3);
}

TEST_F(LaunchTableTest, WorkFromWhileNobodyListenedGoesToNobody) {
    listener.context.stop();
    open(1);
    listener.context.start();
    deliver(1);
    EXPECT_TRUE(listener.dispatches.empty());
}

TEST_F(LaunchTableTest, PastItsCapacityRecordsLoseTheirCallButAreKept) {
    for (std::uint32_t call = 0; call <= LaunchTable::capacity; ++call) open(call);
    deliver(0);
    deliver(1);
    EXPECT_EQ(listener.dispatches.at(0).work.correlation, CorrelationId::none);
    EXPECT_NE(listener.dispatches.at(1).work.correlation, CorrelationId::none);
}

}  // namespace
}  // namespace warpwave::cuda
