#include "backends/opencl/sample_ledger.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace warpwave::opencl {
namespace {

const std::array images{std::make_shared<const Image>(Image{.kernel = "left"}),
                        std::make_shared<const Image>(Image{.kernel = "right"})};

std::shared_ptr<SampledLaunch> launch_of(const Image& image, QueueId in_order_queue) {
    auto launch = std::make_shared<SampledLaunch>();
    launch->kernels = {{image.kernel}};
    launch->in_order_queue = in_order_queue;
    return launch;
}

// What really happened to a launch.
struct Truth {
    bool runs_at(std::uint64_t time_ns) const { return start_ns <= time_ns && time_ns <= end_ns; }

    std::shared_ptr<SampledLaunch> launch;
    std::shared_ptr<const Image> image;
    std::uint64_t start_ns;
    std::uint64_t end_ns;
    std::uint64_t noticed_ns;
};

std::vector<Truth> random_launches(std::mt19937& random, std::uint64_t until_ns) {
    std::vector<Truth> all;
    for (const int queue : {0, 0, 1, 2}) {  // the first is out of order
        for (std::uint64_t start_ns = random() % 50; start_ns < until_ns;) {
            const auto& image = images[random() % 2];
            const std::uint64_t end_ns = start_ns + random() % 30;
            all.push_back({launch_of(*image, static_cast<QueueId>(queue)), image, start_ns, end_ns,
                           end_ns + 1 + random() % 20});
            start_ns = end_ns + 1 + random() % 80;
        }
    }
    return all;
}

SampledLaunches survey(const std::vector<Truth>& all, std::uint64_t now_ns) {
    SampledLaunches started;
    for (const Truth& truth : all) {
        SampledLaunch& launch = *truth.launch;
        if (now_ns < truth.start_ns) launch.not_before_ns = now_ns;
        if (now_ns >= truth.start_ns) started.push_back(truth.launch);
        if (!truth.runs_at(now_ns)) continue;
        launch.running_from_ns = std::min(launch.running_from_ns, now_ns);
        launch.running_until_ns = now_ns;
    }
    return started;
}

// The address of a sample here is the index of the launch that it was really taken in.
TEST(SampleLedger, NamesOneOwnerExactlyIfNoOtherLaunchOfTheKernelWasRunning) {
    constexpr std::uint64_t last_start_ns = 500;
    for (unsigned seed = 0; seed < 50; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const std::vector<Truth> all = random_launches(random, last_start_ns);
        SampleLedger ledger;
        std::vector<Sample> decided;
        std::size_t taken_count = 0;
        for (std::uint64_t now_ns = 0; now_ns <= last_start_ns + 50 || ledger.size() > 0;
             ++now_ns) {
            for (std::size_t index = 0; index < all.size(); ++index) {
                if (!all[index].runs_at(now_ns) || random() % 3 != 0) continue;
                ledger.add({{{now_ns, index}, all[index].image}});
                ++taken_count;
            }
            for (const Truth& truth : all) {
                if (truth.noticed_ns != now_ns) continue;
                truth.launch->has_ended = true;
                ledger.conclude(truth.launch, truth.start_ns, truth.end_ns);
            }
            if (random() % 10 != 0) continue;
            std::ranges::move(ledger.take_decided(now_ns, survey(all, now_ns)),
                              std::back_inserter(decided));
        }

        ASSERT_EQ(decided.size(), taken_count);
        for (const Sample& sample : decided) {
            const auto running = std::ranges::count_if(all, [&](const Truth& truth) {
                return truth.image == sample.image && truth.runs_at(sample.raw_ns);
            });
            ASSERT_EQ(sample.owners.size() == 1, running == 1);
            ASSERT_EQ(std::ranges::count(sample.owners, all[sample.address].launch), 1);
        }
    }
}

TEST(SampleLedger, DropsWhatIsInNoLaunchButWaitsForOneThatIsBeingSubmitted) {
    SampleLedger ledger;
    ledger.add({{{30}, images[0]}, {{10}, images[0]}, {{20}, nullptr}});
    EXPECT_TRUE(ledger.take_decided(25, {}).empty());
    EXPECT_EQ(ledger.size(), 1U);
}

TEST(SampleLedger, StopsWaitingForCommandBuffersWhenItIsCrowded) {
    const SampledLaunches both{launch_of(*images[0], QueueId{1}),
                               launch_of(*images[0], QueueId{2})};
    SampleLedger ledger;
    ledger.add(std::vector<Sample>(SampleLedger::most_undecided, {{1}, images[0]}));
    EXPECT_TRUE(ledger.take_decided(2, both).empty());
    ledger.add({{{2}, images[0]}});
    EXPECT_EQ(ledger.take_decided(2, both).size(), SampleLedger::most_undecided + 1);
    EXPECT_EQ(ledger.size(), 0U);
}

}  // namespace
}  // namespace warpwave::opencl
