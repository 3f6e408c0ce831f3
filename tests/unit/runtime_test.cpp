#include <unistd.h>

#include <thread>

#include "runtime/allocation.hpp"
#include "runtime/call.hpp"
#include "runtime/definitions.hpp"
#include "runtime/submission.hpp"
#include "unit/support.hpp"

namespace warpwave::runtime {
namespace {

using records::Api;
using records::KernelDispatch;
using records::MemoryCopy;
using ::testing::IsEmpty;
using testing::Listener;
using ::testing::SizeIs;
using Work = Submission::Work;

constexpr std::uint16_t launch = 1;
constexpr std::uint16_t getter = 2;
constexpr std::uint64_t much_later_ns = ~std::uint64_t{0} / 2;

class RuntimeTest : public ::testing::Test {
  protected:
    static void SetUpTestSuite() {
        define_operation({Api::opencl, launch, "launch"});
        define_operation({Api::opencl, getter, "getter", true});
    }

    static Call begin(std::uint16_t operation = launch) {
        return {*audience_of(Topic::opencl_calls, operation), Api::opencl, operation};
    }
};

TEST_F(RuntimeTest, WorkInFlightGoesToThoseWhoListenedWhenItWasSubmitted) {
    Listener early({Topic::kernels});
    Submission submission(Work::kernel);
    early.context.stop();
    const Listener late({Topic::kernels});
    EXPECT_EQ(early.unfinished, 1);

    submission.deliver({KernelDispatch{}}, much_later_ns);
    submission.close();
    EXPECT_THAT(early.dispatches, SizeIs(1));
    EXPECT_THAT(late.dispatches, IsEmpty());
    EXPECT_EQ(early.unfinished, 0);
    EXPECT_EQ(late.unfinished, 0);
}

TEST_F(RuntimeTest, FourWindowsGiveFourRecordsThoughAllFinishAfterTheLastStop) {
    Listener listener({Topic::kernels});
    std::vector<Submission> submissions;
    for (int window = 0; window < 4; ++window) {
        listener.context.start();
        submissions.emplace_back(Work::kernel);
        listener.context.stop();
        submissions.emplace_back(Work::kernel);
    }
    for (Submission& submission : submissions)
        submission.deliver({KernelDispatch{}}, much_later_ns);
    EXPECT_THAT(listener.dispatches, SizeIs(4));
}

TEST_F(RuntimeTest, ACallInProgressKeepsItsListeners) {
    Listener early({Topic::opencl_calls});
    std::optional<Listener> late;
    {
        const Call call = begin();
        early.context.stop();
        late.emplace({Topic::opencl_calls});
    }
    EXPECT_THAT(early.calls, SizeIs(1));
    EXPECT_THAT(late->calls, IsEmpty());
}

TEST_F(RuntimeTest, FiltersApplyToOperationsDefinedBeforeAndAfterTheStart) {
    Listener listener({});
    listener.context.stop();
    listener.context.subscribe(Topic::opencl_calls,
                               [](const auto& call) { return !call.is_getter; });
    listener.context.start();
    define_operation({Api::opencl, 3, "late"});
    define_operation({Api::opencl, 4, "late getter", true});
    EXPECT_NE(audience_of(Topic::opencl_calls, launch), nullptr);
    EXPECT_NE(audience_of(Topic::opencl_calls, 3), nullptr);
    EXPECT_EQ(audience_of(Topic::opencl_calls, getter), nullptr);
    EXPECT_EQ(audience_of(Topic::opencl_calls, 4), nullptr);
    EXPECT_FALSE(Submission(Work::kernel).is_wanted());
}

TEST_F(RuntimeTest, WorkSharesTheInnermostCallsIdOrGetsAFreshOne) {
    const Listener listener({Topic::opencl_calls, Topic::copies, Topic::allocations});
    {
        const Call outer = begin();
        {
            const Call inner = begin();
            Submission(Work::copy).deliver({MemoryCopy{}}, much_later_ns);
        }
        Allocation().report({records::AllocationOperation::allocate, 0x1000});
    }
    Submission(Work::copy).deliver({MemoryCopy{}}, much_later_ns);

    const auto& inner = listener.calls.at(0);
    const auto& outer = listener.calls.at(1);
    EXPECT_EQ(outer.ancestor, CorrelationId::none);
    EXPECT_EQ(inner.ancestor, outer.correlation);
    EXPECT_EQ(listener.copies.at(0).work.correlation, inner.correlation);
    EXPECT_EQ(listener.allocations.at(0).correlation, outer.correlation);
    EXPECT_GT(listener.copies.at(1).work.correlation, inner.correlation);
    EXPECT_EQ(number(listener.copies.at(1).work.thread), gettid());
}

TEST_F(RuntimeTest, CorrelationIdsAreUniqueAcrossThreads) {
    std::array<std::vector<CorrelationId>, 4> drawn;
    {
        std::vector<std::jthread> threads;
        threads.reserve(drawn.size());
        for (auto& ids : drawn) {
            threads.emplace_back([&ids] {
                while (ids.size() < 20'000) ids.push_back(new_correlation_id());
            });
        }
    }
    std::set<CorrelationId> all;
    for (const auto& ids : drawn) all.insert(ids.begin(), ids.end());
    EXPECT_EQ(all.size(), 80'000);
    EXPECT_FALSE(all.contains(CorrelationId::none));
}

TEST_F(RuntimeTest, TimesAreMovedIntoWhatIsPossibleKeepingTheirDistance) {
    const Listener listener({Topic::kernels});
    Submission submission(Work{.kernels = 5});
    const std::uint64_t base = submission.submitted_ns();
    const auto placed = [&](int start, int end, int noticed) {
        submission.deliver({KernelDispatch{.work = {base + start, base + end}}}, base + noticed);
        const records::DeviceWork& work = listener.dispatches.back().work;
        return std::pair<int, int>(work.start_ns - base, work.end_ns - base);
    };
    EXPECT_EQ(placed(10, 30, 100), std::pair(10, 30));
    EXPECT_EQ(placed(-5, 15, 100), std::pair(0, 20));
    EXPECT_EQ(placed(90, 110, 100), std::pair(80, 100));
    EXPECT_EQ(placed(30, 10, 100), std::pair(10, 30));
    EXPECT_EQ(placed(50, 200, 100), std::pair(0, 150));  // the submission takes precedence
}

TEST_F(RuntimeTest, KernelsAreNumberedInTheOrderOfSubmission) {
    const Listener listener({Topic::kernels});
    Submission first(Work::kernel);
    Submission second(Work::kernel);
    second.deliver({KernelDispatch{}}, much_later_ns);
    first.deliver({KernelDispatch{}}, much_later_ns);
    EXPECT_EQ(number(listener.dispatches[0].dispatch), number(listener.dispatches[1].dispatch) + 1);
}

TEST_F(RuntimeTest, ADeviceSeenThroughTwoApisIsOneAgent) {
    const AgentId first = define_agent({.name = "by OpenCL", .uuid = "0123456789abcdef"});
    EXPECT_GT(first, AgentId::host);
    EXPECT_EQ(define_agent({.name = "by CUDA", .uuid = "0123456789abcdef"}), first);
    EXPECT_NE(define_agent({.uuid = "fedcba9876543210"}), first);
    const std::string no_uuid(16, '\0');
    EXPECT_NE(define_agent({.uuid = no_uuid}), define_agent({.uuid = no_uuid}));
}

TEST_F(RuntimeTest, AnAmdGpuIsOneAgentWithTheDriversFactsWhicheverCameFirst) {
    records::Agent by_opencl{.name = "by OpenCL", .uuid = "its own sixteen", .vendor_id = 0x1002};
    records::Agent by_driver{.name = "gfx90a", .vendor_id = 0x1002, .kfd = records::KfdNode{}};
    by_opencl.pci_location = by_driver.pci_location = 0x300;
    const AgentId first = define_agent(by_opencl);
    EXPECT_EQ(define_agent(by_driver), first);
    EXPECT_EQ(defined_agents().back().name, "gfx90a");

    by_opencl.pci_domain = by_driver.pci_domain = 1;
    const AgentId second = define_agent(by_driver);
    EXPECT_NE(second, first);
    EXPECT_EQ(define_agent(by_opencl), second);
    EXPECT_EQ(defined_agents().back().name, "gfx90a");
}

TEST_F(RuntimeTest, PartitionsOfAGpuAreAgentsOfTheirOwn) {
    const records::Agent partition{.uuid = "shared by them all", .kfd = records::KfdNode{}};
    EXPECT_NE(define_agent(partition), define_agent(partition));
}

TEST_F(RuntimeTest, AContextLearnsOfKernelsDefinedBeforeItAndWhileItIsStopped) {
    const KernelId before = define_kernel({.name = "before"});
    Listener listener({Topic::kernels});
    listener.context.stop();
    const KernelId meanwhile = define_kernel({.name = std::string(600'000, 'k')});
    EXPECT_EQ(define_kernel({.name = "before"}), before);
    EXPECT_EQ(listener.kernels.at(before).name, "before");
    EXPECT_EQ(listener.kernels.at(meanwhile).name.size(), max_kernel_name_bytes);
}

}  // namespace
}  // namespace warpwave::runtime
