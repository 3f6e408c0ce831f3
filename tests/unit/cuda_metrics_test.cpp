// CUPTI's host library knows every chip without a GPU.
#include <gmock/gmock.h>

#include <algorithm>

#include "backends/cuda/chip_metrics.hpp"
#include "backends/cuda/claim.hpp"
#include "backends/cuda/sample_times.hpp"

namespace warpwave::cuda {
namespace {

using counters::NativeCounter;
using counters::Refusal;
using counters::Use;
using ::testing::AllOf;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::Optional;
using ::testing::Property;
using Cause = Refusal::Cause;

auto refuses(Cause cause, const char* text) {
    return ::testing::Throws<Refusal>(
        AllOf(Property(&Refusal::cause, cause), Property(&Refusal::what, HasSubstr(text))));
}

class CudaMetrics : public ::testing::Test {
  protected:
    void SetUp() override {
        try {
            profiler();
        } catch (const Refusal& refusal) {
            GTEST_SKIP() << refusal.what();
        }
        chip.emplace("GH100");
    }

    std::uint32_t passes(const std::vector<std::string>& names, Use use) {
        return chip->compile(names, use, {})->pass_count;
    }

    bool lists(const char* name, Use use) {
        return std::ranges::count(chip->list(use), name, &NativeCounter::name) == 1;
    }

    std::optional<ChipMetrics> chip;
};

TEST_F(CudaMetrics, AreListedByUse) {
    for (const Use use : {Use::dispatch, Use::device, Use::stream}) {
        EXPECT_TRUE(lists("sm__inst_executed.sum", use));
        EXPECT_EQ(lists("lts__t_sector_hit_rate.ratio", use), use != Use::device);
        EXPECT_EQ(lists("lts__t_sectors_lookup_hit.sum", use), use == Use::dispatch);
        EXPECT_EQ(lists("gpu__time_duration.sum", use), use == Use::dispatch);
        EXPECT_EQ(lists("sm__cycles_in_frame.sum", use), use == Use::dispatch);
    }
    EXPECT_TRUE(lists("sm__throughput.avg.pct_of_peak_sustained_elapsed", Use::dispatch));
}

TEST_F(CudaMetrics, AreFoundWithAnyOfTheirSuffixes) {
    EXPECT_THAT(
        chip->find("sm__inst_executed.max.per_second"),
        Optional(FieldsAre("sm__inst_executed.max.per_second", HasSubstr("instructions"), "sm")));
    EXPECT_TRUE(chip->find("TPC.TriageCompute.sm__cycles_active.avg"));
    EXPECT_TRUE(chip->find("tpc__warps_launched.sum"));  // only PM sampling has it
    for (const char* name : {"sm__nothing.sum", "", ".", "__", ".sum"}) {
        EXPECT_FALSE(chip->find(name)) << name;
    }
}

TEST_F(CudaMetrics, AMissingOrWrongSuffixIsAnsweredWithTheRightOnes) {
    EXPECT_THAT([&] { chip->find("sm__inst_executed"); },
                refuses(Cause::unknown_counter, ".avg, .max, .min, .sum, perhaps followed by"));
    EXPECT_THAT([&] { chip->find("lts__t_sector_hit_rate.sum"); },
                refuses(Cause::unknown_counter, ".pct, .ratio"));
}

TEST_F(CudaMetrics, PassesDependOnTheUse) {
    const std::vector<std::string> names{"sm__warps_launched.sum", "sm__inst_executed.sum"};
    EXPECT_EQ(passes(names, Use::dispatch), 1);
    EXPECT_EQ(passes(names, Use::device), 2);
}

TEST_F(CudaMetrics, OnlyWhatAddsUpIsTotalled) {
    EXPECT_EQ(passes({"sm__inst_executed.avg", "sm__inst_executed.sum"}, Use::device), 1);
    for (const char* name : {"sm__inst_executed.max", "sm__inst_executed.sum.per_cycle_active"}) {
        EXPECT_EQ(passes({name}, Use::stream), 1);
        EXPECT_THAT([&] { passes({name}, Use::device); },
                    refuses(Cause::not_on_agent, "cannot be totalled"));
    }
}

TEST_F(CudaMetrics, WhatAUseLacksIsRefused) {
    EXPECT_THAT([&] { passes({"tpc__warps_launched.sum"}, Use::dispatch); },
                refuses(Cause::not_on_agent, "'tpc__warps_launched.sum' for a dispatch"));
    EXPECT_THAT([&] { passes({"sm__inst_executed.sum.per_second"}, Use::stream); },
                refuses(Cause::not_on_agent, "depends on times"));
}

TEST_F(CudaMetrics, AnUnknownChipIsAnsweredWithTheKnownOnes) {
    EXPECT_THAT([] { ChipMetrics("H100"); }, refuses(Cause::no_counters, "GH100"));
}

TEST_F(CudaMetrics, AnImageWithoutDataGivesNoValue) {
    const auto set = chip->compile({"sm__inst_executed.sum"}, Use::dispatch, {});
    EXPECT_THROW(set->evaluate({}, 0), Refusal);
}

TEST_F(CudaMetrics, ErrorsNameTheirRemedies) {
    EXPECT_THAT([] { check_counting(CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, "count"); },
                refuses(Cause::forbidden, "NVreg_RestrictProfilingToAdminUsers=0"));
    EXPECT_THAT([] { check_counting(CUPTI_ERROR_HARDWARE_BUSY, "count"); },
                refuses(Cause::busy, "DCGM"));
}

TEST(CudaClaim, KeepsFacilitiesApartOnOneDevice) {
    std::optional<Claim> first(std::in_place, AgentId{1}, Facility::range_profiler);
    const Claim on_another_device(AgentId{2}, Facility::pm_sampling);
    const auto claim = [] { const Claim second(AgentId{1}, Facility::pm_sampling); };
    EXPECT_THAT(claim, refuses(Cause::busy, "in use for dispatch counting"));
    EXPECT_THAT(claim, refuses(Cause::busy, "in use for dispatch counting"));
    first.reset();
    EXPECT_NO_THROW(claim());
}

TEST(CudaClaim, AnIdleHolderGivesWay) {
    bool is_idle = false;
    std::optional<Claim> first;
    first.emplace(AgentId{1}, Facility::pm_sampling, [&] {
        if (is_idle) first.reset();
    });
    const auto claim = [] { const Claim second(AgentId{1}, Facility::range_profiler); };
    EXPECT_THAT(claim, refuses(Cause::busy, "in use for device counting"));
    is_idle = true;
    EXPECT_NO_THROW(claim());
}

auto spans(std::uint64_t start_ns, std::uint64_t end_ns, bool follows_loss = false) {
    return Optional(FieldsAre(start_ns, end_ns, ::testing::IsEmpty(), follows_loss));
}

TEST(CudaSampleTimes, TheFirstSampleIsLeftOut) {
    SampleTimes times(100);
    EXPECT_FALSE(times.place(5, 1000));
    EXPECT_THAT(times.place(1000, 1101), spans(1000, 1101));
    EXPECT_EQ(times.span_ns(), 101);
}

TEST(CudaSampleTimes, SamplesWithoutTimesTakeTheirPlaces) {
    SampleTimes times(100);
    times.place(5, 1000);
    EXPECT_THAT(times.place(5, 5), spans(1000, 1100));
    EXPECT_THAT(times.place(5, 5), spans(1100, 1200));
    EXPECT_THAT(times.place(1199, 1299), spans(1200, 1299));
}

TEST(CudaSampleTimes, OneMissingSampleIsALoss) {
    SampleTimes times(100);
    times.place(5, 1000);
    EXPECT_THAT(times.place(1100, 1200), spans(1100, 1200, true));
    EXPECT_THAT(times.place(1200, 1300), spans(1200, 1300));
}

}  // namespace
}  // namespace warpwave::cuda
