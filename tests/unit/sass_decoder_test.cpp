#include "backends/cuda/sass_decoder.hpp"

#include <rocprofiler-sdk/pc_sampling.h>

#include <list>

#include "runtime/definitions.hpp"
#include "unit/support.hpp"

namespace warpwave::cuda {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;

constexpr std::uint32_t checksum = 0xecf03914;
constexpr auto object = static_cast<CodeObjectId>(7);

std::optional<CodePlace> find(std::uint32_t wanted, std::string_view function) {
    if (wanted != checksum || (function != "first" && function != "second")) return std::nullopt;
    return CodePlace{object, function == "first" ? 0x1000U : 0x2000U};
}

class SampleDecoderTest : public ::testing::Test {
  protected:
    using Counts = std::vector<CUpti_PCSamplingStallReason>;

    void add_reason(std::uint32_t index, const std::string& stall) {
        decoder.add_reason(index, "smsp__pcsamp_warps_issue_stalled_" + stall);
    }

    void add_pc(std::uint64_t cubin, const char* function, std::uint64_t offset, Counts counts) {
        Counts& kept = all_counts.emplace_back(std::move(counts));
        pcs.push_back({.cubinCrc = cubin,
                       .pcOffset = offset,
                       .functionName = const_cast<char*>(function),
                       .stallReasonCount = kept.size(),
                       .stallReason = kept.data()});
    }

    Harvest decode(CUpti_PCSamplingData data = {}) {
        data.totalNumPcs = pcs.size();
        data.pPcData = pcs.data();
        Harvest harvest;
        decoder.decode(data, harvest);
        return harvest;
    }

    SampleDecoder decoder{find};
    std::list<Counts> all_counts;
    std::vector<CUpti_PCSamplingPCData> pcs;
};

TEST_F(SampleDecoderTest, EachSampleIsCountedOnceAtItsPlaceInTheCubin) {
    EXPECT_FALSE(decoder.add_reason(0, "smsp__pcsamp_sample_count"));
    add_reason(14, "long_scoreboard");
    add_reason(15, "long_scoreboard_not_issued");
    add_reason(28, "selected");
    add_pc(checksum, "second", 0x20, {{0, 33}, {14, 30}, {15, 10}, {28, 3}});
    add_pc(checksum, "first", 0x20, {{14, 1}, {28, 0}});

    std::vector<std::tuple<std::uint64_t, TextId, int, int>> seen;
    for (const records::PcSample& sample : decode().samples) {
        EXPECT_EQ(sample.object, object);
        seen.emplace_back(sample.offset, sample.stall, sample.is_issued, sample.count);
    }
    const TextId waiting = runtime::define_text("long_scoreboard");
    EXPECT_THAT(seen, ElementsAre(FieldsAre(0x2020, waiting, 0, 30),
                                  FieldsAre(0x2020, runtime::define_text("selected"), 1, 3),
                                  FieldsAre(0x1020, waiting, 0, 1)));
}

TEST_F(SampleDecoderTest, StallsHaveTheNearestReasonOfTheToolApi) {
    std::uint32_t index = 0;
    for (const char* stall : {"selected", "no_instructions", "wait", "long_scoreboard", "barrier",
                              "not_selected", "lg_throttle", "of_a_later_chip", "sleeping"}) {
        add_reason(++index, stall);
        add_pc(checksum, "first", 0, {{index, 1}});
    }
    std::vector<std::uint32_t> reasons;
    for (const records::PcSample& sample : decode().samples) reasons.push_back(sample.snapshot);
#define REASON(name) ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_##name
    EXPECT_THAT(reasons,
                ElementsAre(REASON(NONE), REASON(NO_INSTRUCTION_AVAILABLE), REASON(ALU_DEPENDENCY),
                            REASON(WAITCNT), REASON(BARRIER_WAIT), REASON(ARBITER_NOT_WIN),
                            REASON(ARBITER_WIN_EX_STALL), REASON(OTHER_WAIT), REASON(SLEEP_WAIT)));
}

TEST_F(SampleDecoderTest, WhatIsDroppedOrInUnknownCodeIsCountedAsLost) {
    add_reason(36, "wait");
    add_pc(checksum + 1, "first", 0, {{36, 100}});
    add_pc(checksum, nullptr, 0, {{36, 20}});
    const Harvest harvest =
        decode({.droppedSamples = 3, .nonUsrKernelsTotalSamples = 9, .hardwareBufferFull = 1});
    EXPECT_TRUE(harvest.samples.empty());
    EXPECT_EQ(harvest.lost_count, 123U);
    EXPECT_EQ(harvest.unplaced_count, 9U);
    EXPECT_TRUE(harvest.has_overflowed);
}

class InstructionDecoderTest : public ::testing::Test {
  protected:
    static constexpr std::uint64_t warps = 48;
    static constexpr std::uint64_t threads = 86;

    void add(const char* function, std::uint32_t offset, CUpti_SassMetrics_InstanceValue value) {
        rows.push_back({.cubinCrc = checksum,
                        .functionName = function,
                        .pcOffset = offset,
                        .pInstanceValues = &values.emplace_back(value)});
    }

    auto decode() const { return decode_counts(rows, warps, find); }

    std::list<CUpti_SassMetrics_InstanceValue> values;
    std::vector<CUpti_SassMetrics_Data> rows;
};

TEST_F(InstructionDecoderTest, TheRowsOfAnInstructionAreJoinedAndThoseThatNeverRanLeftOut) {
    add("second", 0, {warps, 5});
    add("first", 16, {warps, 2});
    add("first", 32, {warps, 0});
    add("second", 0, {threads, 160});
    add("first", 16, {threads, 7});
    add("first", 32, {threads, 0});
    std::vector<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>> seen;
    for (const records::InstructionCount& count : decode()) {
        EXPECT_EQ(count.object, object);
        seen.emplace_back(count.offset, count.executions, count.thread_executions);
    }
    EXPECT_THAT(seen, ElementsAre(FieldsAre(0x1010, 2, 7), FieldsAre(0x2000, 5, 160)));
}

TEST_F(InstructionDecoderTest, ZerosAndUnknownCodeAreErrors) {
    add("first", 0, {warps, 0});
    EXPECT_THAT([this] { decode(); }, testing::throws_error_with("counted none"));
    add("first", 16, {warps, 1});
    add("unknown", 0, {warps, 1});
    EXPECT_THAT([this] { decode(); }, testing::throws_error_with("was loaded before"));
}

}  // namespace
}  // namespace warpwave::cuda
