#include <gtest/gtest.h>

#include <random>

#include "backends/opencl/device_clock.hpp"
#include "collector/tick_converter.hpp"

namespace warpwave {
namespace {

using collector::TickConverter;

std::uint64_t to_ns(const TickConverter& converter, std::uint64_t ticks) {
    const TickConverter::Segment segment = converter.segment_for(ticks);
    if (segment.holds(ticks)) {
        EXPECT_EQ(segment.held_to_ns(ticks), segment.to_ns(ticks));
    }
    return segment.to_ns(ticks);
}

TEST(TickConverter, FollowsAChangeOfRate) {
    TickConverter ticks;
    ticks.add({1000, 5000});
    ticks.add({3000, 6000});
    ticks.add({7000, 7000});
    EXPECT_EQ(to_ns(ticks, 5000), 6500);
    EXPECT_EQ(to_ns(ticks, 2000), 5500);
    EXPECT_EQ(to_ns(ticks, 3000), 6000);
    EXPECT_EQ(to_ns(ticks, 800), 4900);
    EXPECT_EQ(to_ns(ticks, 7400), 7100);
}

TEST(TickConverter, StillConvertsOldTicksAfterALongRun) {
    constexpr std::uint64_t start = std::uint64_t{1} << 60;
    TickConverter ticks;
    for (std::uint64_t step = 0; step < 100'000; ++step) {
        ticks.add({start + step * 200'000'000, step * 100'000'000});
    }
    EXPECT_EQ(to_ns(ticks, start + 2468), 1234);
    EXPECT_EQ(to_ns(ticks, start + 19'000'000'000'002), 9'500'000'000'001);
}

TEST(TickConverter, AgreesWithTheRealClockAndNeverErrsLate) {
    const TickSource source = best_tick_source();
    TickConverter ticks;
    ticks.add(TickConverter::read_clocks(source));
    const std::uint64_t long_before_ns = boottime_ns();
    sleep_ns(ns_per_ms);  // a margin far above the error
    const std::uint64_t stamp = read_ticks(source);
    const std::uint64_t just_after_ns = TickConverter::read_clocks(source).ns;
    ticks.add(TickConverter::read_clocks(source));
    EXPECT_GT(to_ns(ticks, stamp), long_before_ns);
    EXPECT_LE(to_ns(ticks, stamp), just_after_ns);
}

TEST(DeviceClock, StaysJustBelowTheTrueOffsetThroughDriftAndSteps) {
    for (const std::int64_t drift_ppm : {-50, 0, 50}) {
        std::mt19937 random(3);
        opencl::DeviceClock clock;
        for (std::int64_t command = 0; command < 10'000; ++command) {
            const std::int64_t queued_ns = 1'000'000'000 + command * 100'000;
            const std::int64_t step_ns = command < 5000 ? 0 : -7'000'000'000;
            const std::int64_t truth =
                -1'700'000'000'000'000'000 + step_ns + queued_ns * drift_ppm / 1'000'000;
            const std::int64_t offset =
                clock.offset_for(queued_ns - truth, queued_ns - 100 - random() % 20'000,
                                 queued_ns + random() % 20'000);
            ASSERT_LE(offset, truth);
            const bool has_settled = command % 5000 > 200;
            ASSERT_GE(offset, truth - (has_settled ? 3'000 : 20'100));
        }
    }
}

}  // namespace
}  // namespace warpwave
