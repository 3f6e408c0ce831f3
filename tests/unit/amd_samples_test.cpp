// Reading AMD's PC samples, and finding their kernels.
#include <gtest/gtest.h>
#include <rocprofiler-sdk/pc_sampling.h>

#include <bit>

#include "backends/amd/sample_parser.hpp"
#include "backends/amd/sampled_runs.hpp"

namespace warpwave::amd {
namespace {

using records::PcSample;
using records::SamplingMethod;
using Kind = SampledRuns::Match::Kind;
using Numbers = std::vector<std::uint64_t>;

PcSample parse(SampleLayout layout, const RawSample& raw,
               SamplingMethod method = SamplingMethod::stochastic) {
    return SampleParser(layout, method).parse(std::span(&raw, 1)).at(0);
}

Numbers place_of(const PcSample& sample) {
    const auto id = std::bit_cast<rocprofiler_pc_sampling_hw_id_v0_t>(sample.hardware_id);
    return {id.wave_id,          id.simd_id,      id.pipe_id, id.cu_or_wgp_id, id.shader_array_id,
            id.shader_engine_id, id.workgroup_id, id.vm_id,   id.queue_id,     id.microengine_id};
}

rocprofiler_pc_sampling_snapshot_v0_t snapshot_of(std::uint32_t wave, std::uint32_t arbiter) {
    return std::bit_cast<rocprofiler_pc_sampling_snapshot_v0_t>(
        parse(SampleLayout::rdna4, {.snapshot = {wave, arbiter}}).snapshot);
}

TEST(AmdSampleParser, KnowsTheArchitecturesThatHaveATrapHandler) {
    for (const std::uint64_t version : {90010, 90400, 90402, 90500}) {
        EXPECT_EQ(sample_layout_of(version), SampleLayout::cdna) << version;
    }
    EXPECT_EQ(sample_layout_of(120001), SampleLayout::rdna4);
    for (const std::uint64_t version : {0, 90008, 90012, 100300, 110000, 120500}) {
        EXPECT_FALSE(sample_layout_of(version)) << version;
    }
}

// The masks are those of the driver's register headers and of the trap handler's comment.
TEST(AmdSampleParser, TakesEachFieldOfTheHardwareIdFromItsBits) {
    const std::array<std::pair<SampleLayout, std::array<std::uint32_t, 10>>, 2> layouts{
        {{SampleLayout::cdna,
          {0xf, 0x30, 0xc0, 0xf00, 0x1000, 0xe000, 0xf0000, 0xf00000, 0x7000000, 0xc0000000}},
         {SampleLayout::rdna4,
          {0x1f, 0xc000, 0x300000, 0x3c00, 0x10000, 0xc0000, 0xf800000, 0xf0000000, 0x1e0,
           0x20000}}}};
    for (const auto& [layout, masks] : layouts) {
        for (std::size_t field = 0; field < masks.size(); ++field) {
            Numbers expected(masks.size());
            expected[field] = masks[field] >> std::countr_zero(masks[field]);
            EXPECT_EQ(place_of(parse(layout, {.hardware_id = masks[field]})), expected) << field;
        }
    }
}

TEST(AmdSampleParser, FindsTheChipletWhereEitherTrapHandlerPutsIt) {
    for (const unsigned bit : {6, 8}) {
        SampleParser parser(SampleLayout::cdna, SamplingMethod::host_trap);
        const std::array<RawSample, 2> raw{
            {{.wave_and_chiplet = 4U << bit | 15}, {.wave_and_chiplet = 7U << bit}}};
        const std::vector<PcSample> samples = parser.parse(raw);
        EXPECT_EQ(samples[0].wave_in_group, 15);
        EXPECT_EQ((Numbers{samples[0].hardware_id, samples[1].hardware_id}), (Numbers{4, 7}));
        EXPECT_EQ(parser.parse(std::span(raw).first(1))[0].hardware_id, 4U);
    }
}

TEST(AmdSampleParser, NamesEveryInstructionTypeAndStallReasonOfRdna4) {
    Numbers types;
    Numbers reasons;
    for (std::uint32_t code = 0; code < 16; ++code) {
        types.push_back(parse(SampleLayout::rdna4, {.snapshot = {1 | code << 2}}).instruction_type);
        if (code < 8) reasons.push_back(snapshot_of(1 | code << 6, 0).reason_not_issued);
    }
    EXPECT_EQ(types, (Numbers{1, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15, 16, 7, 2}));
    EXPECT_EQ(reasons, (Numbers{1, 2, 3, 6, 9, 5, 8, 4}));
    EXPECT_EQ(snapshot_of(1 | 2 | 3 << 6, 0).reason_not_issued, 0U) << "it was issued";
}

TEST(AmdSampleParser, ReadsEachPipelineOfRdna4sArbiter) {
    for (unsigned bit = 0; bit < 7; ++bit) {
        Numbers expected(7);
        expected[bit] = 1;
        const auto a = snapshot_of(1, 0x40 << bit);
        EXPECT_EQ(
            (Numbers{a.arb_state_issue_brmsg, a.arb_state_issue_exp, a.arb_state_issue_lds_direct,
                     a.arb_state_issue_lds, a.arb_state_issue_vmem_tex, a.arb_state_issue_scalar,
                     a.arb_state_issue_valu}),
            expected);
        const auto b = snapshot_of(1, 0x4000 << bit);
        EXPECT_EQ(
            (Numbers{b.arb_state_stall_brmsg, b.arb_state_stall_exp, b.arb_state_stall_lds_direct,
                     b.arb_state_stall_lds, b.arb_state_stall_vmem_tex, b.arb_state_stall_scalar,
                     b.arb_state_stall_valu}),
            expected);
    }
}

TEST(AmdSampleParser, ReadsASnapshotOnlyWhereThereIsAValidOneThatItKnows) {
    const auto told = [](const PcSample& sample) {
        return Numbers{sample.is_invalid, sample.snapshot, sample.wave_count,
                       sample.has_memory_counters};
    };
    const RawSample invalid{.snapshot = {~1U, ~0U, ~0U}};
    EXPECT_EQ(told(parse(SampleLayout::rdna4, invalid)), (Numbers{1, 0, 0, 0}));
    EXPECT_EQ(told(parse(SampleLayout::rdna4, invalid, SamplingMethod::host_trap)), Numbers(4));
    EXPECT_EQ(told(parse(SampleLayout::cdna, invalid)), Numbers(4));
}

TEST(AmdSampleSlots, AreTheDoorbellInItsPageAndThePlaceInTheRing) {
    EXPECT_EQ(slot_of(0x7f00'0000'2000 + 8 * 700, 3 * 64 + 5, 64), std::uint64_t{700} << 32 | 5);
}

constexpr std::uint64_t ms = 1'000'000;

class AmdSampledRuns : public testing::Test {
  protected:
    SampledRun& add(std::uint64_t placed_ns, std::uint64_t barrier_count, int queue = 1) {
        const auto run = std::make_shared<SampledRun>();
        run->queue = static_cast<QueueId>(queue);
        run->barrier_count = barrier_count;
        run->placed_ns = placed_ns;
        runs.add(run);
        return *run;
    }

    const SampledRun* owner_at(std::uint64_t time_ns) const { return runs.find(0, time_ns).run; }
    Kind kind_at(std::uint64_t time_ns) const { return runs.find(0, time_ns).kind; }

    SampledRuns runs;
};

TEST_F(AmdSampledRuns, ATimeJustOutsideGoesToTheNearestAndOneFarOutsideToNone) {
    SampledRun& first = add(0, 1);
    SampledRun& second = add(0, 2);
    first.finish(1 * ms, 2 * ms, 9 * ms);
    EXPECT_EQ(kind_at(2 * ms + 10), Kind::undecided);
    second.finish(2 * ms + 100, 3 * ms, 9 * ms);
    EXPECT_EQ(owner_at(2 * ms + 10), &first);
    EXPECT_EQ(owner_at(2 * ms + 90), &second);
    EXPECT_EQ(kind_at(4 * ms), Kind::none);
    EXPECT_EQ(runs.find(1, 2 * ms).kind, Kind::none);
}

TEST_F(AmdSampledRuns, WithoutABarrierBetweenThemOnlyTheirTimesDecide) {
    SampledRun& first = add(0, 1);
    SampledRun& second = add(1 * ms, 1);
    EXPECT_EQ(kind_at(2 * ms), Kind::undecided);
    first.finish(1, 5 * ms, 9 * ms);
    second.finish(4 * ms, 6 * ms, 9 * ms);
    EXPECT_EQ(owner_at(2 * ms), &first);
    EXPECT_EQ(kind_at(4 * ms + 1), Kind::ambiguous);
}

TEST_F(AmdSampledRuns, ANewQueueDoesNotWaitForTheOldOne) {
    SampledRun& abandoned = add(0, 1);
    const SampledRun& next = add(1 * ms, 2, 2);
    EXPECT_EQ(kind_at(3 * ms), Kind::undecided);
    abandoned.finish(0, 0, 2 * ms);
    EXPECT_EQ(owner_at(3 * ms), &next);
    EXPECT_EQ(owner_at(ms / 2), &abandoned);
}

TEST_F(AmdSampledRuns, ARunIsKeptUntilAFlushAfterItsEnd) {
    SampledRun& run = add(0, 1);
    runs.forget_finished_before(5 * ms);
    run.finish(1 * ms, 2 * ms, 6 * ms);
    runs.forget_finished_before(6 * ms);
    EXPECT_EQ(owner_at(ms), &run);
    runs.forget_finished_before(7 * ms);
    EXPECT_TRUE(runs.is_empty());
}

}  // namespace
}  // namespace warpwave::amd
