#include "backends/opencl/polled_stream.hpp"

#include <gtest/gtest.h>

#include <atomic>

namespace warpwave::opencl {
namespace {

constexpr std::uint64_t interval_ns = 100'000;

// Its total is the square of the number of readings, so that each sample tells which it was.
struct Squares final : counters::Meter {
    Squares(std::atomic<int>& counter, int limit) : readings(counter), last_good(limit) {}

    counters::Reading read() override {
        const int count = ++readings;
        readings.notify_all();
        if (count > last_good) throw counters::Refusal(counters::Refusal::Cause::busy, "taken");
        return {static_cast<double>(count) * count};
    }

    std::atomic<int>& readings;
    int last_good;
};

void wait_for(const std::atomic<int>& readings, int wanted) {
    for (int seen = readings; seen < wanted; seen = readings) readings.wait(seen);
}

TEST(PolledStream, AFullBacklogLosesSamplesAndFlagsTheNext) {
    std::atomic<int> readings{0};
    const auto stream = poll_meter(std::make_unique<Squares>(readings, 1 << 30), interval_ns, 3);
    wait_for(readings, 5);
    const std::vector<counters::Sample> samples = stream->finish();
    ASSERT_EQ(samples.size(), 4U);
    for (std::size_t index = 0; index < 3; ++index) {
        EXPECT_EQ(samples[index].reading.at(0), 2 * index + 1);
        EXPECT_FALSE(samples[index].follows_loss);
    }
    EXPECT_EQ(samples[1].start_ns, samples[0].end_ns);
    EXPECT_TRUE(samples[3].follows_loss);
    EXPECT_GT(samples[3].start_ns, samples[2].end_ns);
    EXPECT_GE(samples[3].reading.at(0), 2 * 5 + 1);
}

TEST(PolledStream, PassesOnItsMetersRefusal) {
    std::atomic<int> readings{0};
    const auto stream = poll_meter(std::make_unique<Squares>(readings, 2), interval_ns, 100);
    wait_for(readings, 3);
    EXPECT_THROW(stream->take(), counters::Refusal);
}

}  // namespace
}  // namespace warpwave::opencl
