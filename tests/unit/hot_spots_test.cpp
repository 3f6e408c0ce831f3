#include "analysis/merge.hpp"
#include "export/csv.hpp"
#include "export/inspection_summary.hpp"
#include "export/summary.hpp"
#include "export/text.hpp"
#include "export/thread_traces.hpp"
#include "unit/code_support.hpp"

namespace warpwave::exports {
namespace {

using namespace records;
using Kind = Attachment::Kind;
using testing::contents_of;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr AgentId gpu{2};
constexpr CodeObjectId object{1};
constexpr Sampling by_time{gpu, SamplingMethod::host_trap, SamplingUnit::microseconds, 1000};
constexpr Sampling by_cycles{gpu, SamplingMethod::stochastic, SamplingUnit::cycles, 1 << 20};

class HotSpotsTest : public ::testing::Test {
  protected:
    // Instruction N is on line N.
    void define_code(CodeObjectId id, const std::string& source,
                     const std::string& function = "k") {
        trace.define(Code{id, gpu, Code::Format::listed, "program"});
        trace.attach(Kind::source, number(id), "a.cl", source);
        for (std::uint32_t line = 1; line <= 30; ++line) {
            trace.define(Instruction{id, line, function, "op \"" + std::to_string(line) + "\"",
                                     "a.cl", line});
        }
    }

    static PcSample samples(std::uint64_t offset, std::uint32_t count, CodeObjectId id = object) {
        return {.object = id, .offset = offset, .agent = gpu, .count = count};
    }

    void run_kernels(std::size_t count, std::uint64_t duration_ns) {
        trace.write(
            std::vector(count, KernelDispatch{.work = {.end_ns = duration_ns}, .agent = gpu}));
    }

    analysis::Profile profile() {
        trace.finish();
        return analysis::profile_trace(path);
    }

    testing::TemporaryFolder folder;
    const std::string path = folder / "t.wwt";
    testing::TraceMaker trace{path};
};

std::string numbered_lines(int count) {
    std::string text;
    for (int line = 1; line <= count; ++line) text += "  step" + std::to_string(line) + "();\n";
    return text;
}

TEST_F(HotSpotsTest, TheSummaryShowsHotLinesWithTheirStallsAndNeighbours) {
    trace.define(by_cycles);
    trace.define(Text{TextId{1}, "long_scoreboard"});
    define_code(object, numbered_lines(30));
    std::vector all{samples(3, 600), samples(3, 150), samples(20, 200), samples(21, 50),
                    samples(3, 7)};
    all[0].stall = all[1].stall = TextId{1};
    all[1].is_issued = 1;
    all[2].snapshot = 0x103;
    all[4].is_invalid = 1;
    trace.write(all);
    EXPECT_EQ(inspection_summary(profile(), {}), R"(
PC sampling
  Agent 1: 1,000 samples, stochastic every 1,048,576 cycles; 7 more were invalid

Hot lines
   Share  Samples  Line     Function  Main stall           Source
   75.0%      750  a.cl:3   k         long_scoreboard 80%  step3();
   20.0%      200  a.cl:20  k         waitcnt 100%         step20();
    5.0%       50  a.cl:21  k                              step21();

k: 100.0%
  a.cl
              1    step1();
              2    step2();
   75.0%      3    step3();
              4    step4();
              5    step5();
            ...
             18    step18();
             19    step19();
   20.0%     20    step20();
    5.0%     21    step21();
             22    step22();
             23    step23();

For every line and instruction: warpwave summary --annotate
)");
}

TEST_F(HotSpotsTest, AnnotationShowsTheChosenFunctionsWithTheirInstructions) {
    trace.define(by_time);
    define_code(object, numbered_lines(3), "first");
    define_code(CodeObjectId{2}, numbered_lines(3), "second");
    trace.define(Instruction{object, 99, "first", "ret"});
    trace.write(std::vector{samples(2, 2), samples(99, 1), samples(2, 1, CodeObjectId{2})});
    const analysis::Profile read = profile();
    EXPECT_THAT(inspection_summary(read, NamePattern("^fi")), ::testing::EndsWith(R"(
first: 75.0%
  a.cl
                 1    step1();
   50.0%  2      2    step2();
          2             | #2      op "2"
                 3    step3();
   25.0%  1         (no line)
          1             | #99     ret
)"));
    EXPECT_THAT(inspection_summary(read, NamePattern("third")), HasSubstr("Nothing to annotate"));
}

TEST_F(HotSpotsTest, ALineIsOneRowOnlyWhereItsSourceIsTheSame) {
    define_code(object, "same();");
    define_code(CodeObjectId{2}, "same();");
    define_code(CodeObjectId{3}, "other();");
    trace.write(
        std::vector{samples(1, 1), samples(1, 2, CodeObjectId{2}), samples(1, 1, CodeObjectId{3})});
    EXPECT_THAT(summary({.profile = profile()}),
                HasSubstr("   75.0%        3  a.cl:1  k         same();\n"
                          "   25.0%        1  a.cl:1  k         other();\n"));
}

TEST_F(HotSpotsTest, SamplesAtDifferentIntervalsAreNotAddedUp) {
    trace.define(by_time);
    trace.define(Sampling{AgentId{3}, by_time.method, by_time.unit, 10});
    std::vector all{samples(1, 5), samples(1, 500)};
    all[1].agent = AgentId{3};
    trace.write(all);
    EXPECT_THAT(profile().inspection.hot_spots,
                ElementsAre(::testing::Field(&analysis::HotSpots::total, 500),
                            ::testing::Field(&analysis::HotSpots::total, 5)));
}

TEST_F(HotSpotsTest, SourceAsPeopleSaveItStaysTextAndFitsTheScreen) {
    define_code(object,
                "\xef\xbb\xbf"
                "first\r\n\tx\t= \"\x1b[2J\xc2\x9b\xff\xe2\x80\xae\"; // \xc3\xa9\r" +
                    std::string(500, 'x'),
                "void space::inner::kernel<" + std::string(300, 'T') + ", 4>(float*, int)");
    trace.write(std::vector{samples(2, 1), samples(3, 1)});
    const std::string text = summary({.profile = profile()});
    EXPECT_THAT(
        text,
        HasSubstr("      1  first\n   50.0%      2      x   = \"?[2J??????\"; // \xc3\xa9\n"));
    EXPECT_THAT(text, HasSubstr("a.cl:3  space::inner::kernel  xxx"));
    for (const std::string& line : split(text, '\n')) EXPECT_LE(width_of(line), 100) << line;
}

TEST_F(HotSpotsTest, CsvHasOneRowForEachValidSample) {
    trace.define(by_time);
    trace.define(Sampling{AgentId{3}, by_cycles.method, by_cycles.unit, 1024});
    PcSample trapped{5, DispatchId{6}, CorrelationId{7}, object, 2, ~0ULL, 0, {}, gpu};
    PcSample stalled = trapped;
    stalled.agent = AgentId{3};
    stalled.count = 20'000;
    stalled.snapshot = 0x23;
    stalled.instruction_type = 1;
    stalled.wave_count = 300;
    PcSample invalid = trapped;
    invalid.is_invalid = 1;
    trace.write(std::vector{trapped, invalid, stalled, samples(0x7000, 1, CodeObjectId::none)});
    define_code(object, "");
    trace.finish();
    write_trace_csv(path, folder / "t");

    const std::string header = R"("Sample_Timestamp","Exec_Mask","Dispatch_Id","Instruction",)"
                               R"("Instruction_Comment","Correlation_Id")";
    const std::string row = R"(5,18446744073709551615,6,"op ""2""","a.cl:2",7)";
    EXPECT_THAT(split(contents_of(folder / "t_pc_sampling_host_trap.csv"), '\n'),
                ElementsAre(header, row, R"(0,0,0,"","",0)"));
    std::vector expected(
        20'001, row + R"(,0,"ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU",)"
                      R"("ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT",300)");
    expected[0] =
        header + R"(,"Wave_Issued_Instruction","Instruction_Type","Stall_Reason","Wave_Count")";
    EXPECT_TRUE(split(contents_of(folder / "t_pc_sampling_stochastic.csv"), '\n') == expected);
}

TEST_F(HotSpotsTest, ThreadTracesComeOutWholeThoughTheirPiecesAreMixed) {
    const std::string piece(Attachment::most_bytes, 'a');
    for (std::uint64_t index = 0; index < 9; ++index) {
        trace.define(
            Attachment{Kind::thread_trace, 4, "", 9 * piece.size(), index * piece.size(), piece});
        // The sixth piece of this one is lost.
        if (index != 5)
            trace.define(Attachment{Kind::thread_trace, 7, "", 9, index, std::to_string(index)});
    }
    trace.attach(Kind::thread_trace, 8, "../escape", "x");
    trace.finish();
    testing::write_file(folder / "t_dispatch_7.att", "from an earlier run");
    EXPECT_THAT(write_thread_traces(path, folder / "t"),
                ElementsAre(folder / "t_dispatch_4.att", folder / "t_dispatch_7.att"));
    EXPECT_TRUE(contents_of(folder / "t_dispatch_4.att") == std::string(9 * piece.size(), 'a'));
    EXPECT_EQ(contents_of(folder / "t_dispatch_7.att"), "01234");
}

TEST_F(HotSpotsTest, NoSamplesFromShortKernelsNamesAnIntervalThatWouldDo) {
    trace.define(by_time);
    run_kernels(4, 300'000);
    const analysis::Profile read = profile();
    EXPECT_THAT(inspection_warnings(read),
                ElementsAre("Agent 1 gave no PC samples: its kernels ran for 1.20 ms in all, the "
                            "longest for 300 us, which is too short for an interval of 1.00 ms; "
                            "try --pc-sampling-interval 60, or give them more work"));
    EXPECT_THAT(summary({.profile = read}),
                HasSubstr("none lost.\nWarning: Agent 1 gave no PC samples"));
}

TEST_F(HotSpotsTest, AnIntervalInCyclesIsAPowerOfTwo) {
    trace.define(Agent{.id = gpu, .clock_mhz = 2000});
    trace.define(by_cycles);
    run_kernels(1000, 50'000);
    EXPECT_THAT(inspection_warnings(profile()), ElementsAre(HasSubstr("-interval 32768,")));
}

TEST_F(HotSpotsTest, NoSamplesFromLongKernelsHasAnotherCause) {
    trace.define(by_time);
    trace.define(Sampling{AgentId{3}, by_time.method, by_time.unit, 10});
    run_kernels(1, 1'000'000'000);
    EXPECT_THAT(inspection_warnings(profile()), ElementsAre(HasSubstr("which is long enough")));
}

TEST_F(HotSpotsTest, LostSamplesAndCountsAreSaid) {
    trace.define(by_time);
    run_kernels(1, 1000);
    trace.write(std::vector{ProbedDispatch{.count_rows = 3}});
    trace.write(std::vector{InstructionCount{.executions = 1}});
    trace.define(Loss{EventKind::pc_sample, LossCause::dropped_by_runtime, 2000});
    const std::string text = summary({.profile = profile()});
    EXPECT_THAT(text, HasSubstr("2,000 PC samples were lost: the device or its runtime dropped"));
    EXPECT_THAT(text, HasSubstr("gave no PC samples: they were lost"));
    EXPECT_THAT(text, HasSubstr("the trace lacks 2 instruction counts"));
}

TEST(StoredTrace, CodeSamplesAndCountsOfFormatOneAreRead) {
    const std::string path = TEST_DATA "/format_1_code.wwt";
    EXPECT_EQ(summary({.profile = analysis::profile_trace(path)}),
              contents_of(TEST_DATA "/format_1_code.txt"));

    const testing::TemporaryFolder folder;
    write_trace_csv(path, folder / "t");
    EXPECT_EQ(split(contents_of(folder / "t_pc_sampling_stochastic.csv"), '\n').size(), 11);
    EXPECT_THAT(
        split(contents_of(folder / "t_instruction_counts.csv"), '\n'),
        ElementsAre(R"("Dispatch_Id","Kernel_Name","Code_Object_Id","Code_Object_Offset",)"
                    R"("Function","Instruction","Instruction_Comment","Executions",)"
                    R"("Thread_Executions")",
                    HasSubstr("LDG.E"),
                    R"x(1,"scale(float*, int)",1,5952,"scale(float*, int)","FFMA R0, R0, R3, 1",)x"
                    R"("/tmp/kernels/lines_sm_90.cu:3",9,288)"));
    EXPECT_EQ(contents_of(write_thread_traces(path, folder / "t").at(0)), "raw bytes");
}

TEST_F(HotSpotsTest, AMergeSaysWhereTheRestIs) {
    define_code(object, "");
    trace.write(std::vector{ProbedDispatch{.trace_bytes = 1}});
    trace.finish();
    analysis::merge_passes({{1, path}, {2, path}}, {}, folder / "merged.wwt");
    const analysis::Profile merged = analysis::profile_trace(folder / "merged.wwt");
    EXPECT_THAT(notes(merged.catalog), ElementsAre(HasSubstr("are in the traces of the passes")));
    EXPECT_THAT(merged.catalog.codes, IsEmpty());
}

}  // namespace
}  // namespace warpwave::exports
