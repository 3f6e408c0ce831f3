#include "export/csv.hpp"
#include "export/summary.hpp"
#include "export/text.hpp"
#include "trace/writer.hpp"
#include "unit/support.hpp"

namespace warpwave::exports {
namespace {

using namespace records;
using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr AgentId gpu{2};

class ExportTest : public ::testing::Test {
  protected:
    void SetUp() override {
        trace::Writer writer(path);
        const auto write = [&]<typename Event>(const std::vector<Event>& events) {
            writer.write_events(Event::kind, std::as_bytes(std::span(events)));
        };
        const auto kernel = [](std::uint32_t id, std::uint64_t duration_ns, Timing timing = {}) {
            return KernelDispatch{
                .work = {.start_ns = 100, .end_ns = 100 + duration_ns, .timing = timing},
                .kernel = KernelId{id},
                .agent = gpu};
        };
        writer.define(Process{.pid = 77, .command = {"app", "-n"}});
        writer.define(Agent{.id = gpu, .type = AgentType::gpu, .product = "Some GPU"});
        writer.define(Kernel{KernelId{1}, gpu, "_Z5scaleIfEvPT_S0_", 513, 24});
        writer.define(Kernel{KernelId{2}, gpu, "say \"hi\",\n\x1b[0m"});
        writer.define(Kernel{KernelId{3}, gpu, "_Z5scaleIfEvPT_S0_"});
        writer.define(Kernel{KernelId{4}, gpu, "f"});
        writer.define(Operation{Api::cuda_driver, 5, "cuInit"});

        KernelDispatch first = kernel(1, 1'000'000);
        first.work = {100, 1'000'100, CorrelationId{9}, ThreadId{78}, QueueId{2}, StreamId{3}};
        first.dispatch = DispatchId{4};
        first.grid = {5'000'000'000, 6, 7};
        first.workgroup = {8, 2, 1};
        first.private_bytes = 16;
        write(std::vector{first, kernel(2, 1000), kernel(3, 2'000'000), kernel(3, 6'000'000),
                          kernel(3, 999, Timing::batch), kernel(4, 10)});
        write(
            std::vector{ApiCall{10, 30, CorrelationId{9}, {}, ThreadId{78}, Api::cuda_driver, 5}});
        write(std::vector{MemoryCopy{
            {40, 45, CorrelationId{11}}, 2048, AgentId::host, gpu, CopyOperation::host_to_device}});
        write(std::vector{
            MemoryAllocation{
                1, 2, CorrelationId{12}, 0xabc, 64, {}, gpu, AllocationOperation::allocate},
            MemoryAllocation{
                3, 5, CorrelationId{13}, 0xabc, 0, {}, AgentId::none, AllocationOperation::free}});
        writer.define(Ending{2'500'000'000, Ending::Reason::exited, 3});
        writer.close();

        profile = analysis::profile_trace(path);
        write_trace_csv(path, folder / "t");
        write_statistics_csv(profile, folder / "t");
    }

    std::string csv(const std::string& name) {
        return read_small_file(folder / ("t_" + name + ".csv")).value_or("no file");
    }

    testing::TemporaryFolder folder;
    std::string path = folder / "t.wwt";
    analysis::Profile profile;
};

TEST_F(ExportTest, KernelRows) {
    EXPECT_THAT(csv("kernel_trace"),
                ::testing::StartsWith(
                    R"("Kind","Agent_Id","Queue_Id","Stream_Id","Thread_Id","Dispatch_Id",)"
                    R"("Kernel_Id","Kernel_Name","Correlation_Id","Start_Timestamp",)"
                    R"("End_Timestamp","LDS_Block_Size","Scratch_Size","VGPR_Count",)"
                    R"("Accum_VGPR_Count","SGPR_Count","Workgroup_Size_X","Workgroup_Size_Y",)"
                    R"("Workgroup_Size_Z","Grid_Size_X","Grid_Size_Y","Grid_Size_Z")"
                    "\n\"KERNEL_DISPATCH\",\"Agent 1\",2,3,78,4,1,\"void scale<float>(float*, "
                    "float)\",9,100,1000100,1024,16,24,0,0,8,2,1,5000000000,6,7\n"));
    EXPECT_THAT(csv("kernel_trace"), HasSubstr(",2,\"say \"\"hi\"\",\n\x1b[0m\",0,"));
    EXPECT_THAT(csv("kernel_trace"), HasSubstr(",4,\"f\",0,"));
}

TEST_F(ExportTest, CallCopyAndAllocationRows) {
    EXPECT_EQ(csv("opencl_api_trace"), "no file");
    EXPECT_EQ(csv("cuda_api_trace"),
              R"("Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp",)"
              "\"End_Timestamp\"\n\"CUDA_DRIVER_API\",\"cuInit\",77,78,9,10,30\n");
    EXPECT_EQ(csv("memory_copy_trace"),
              R"("Kind","Direction","Stream_Id","Source_Agent_Id","Destination_Agent_Id",)"
              "\"Correlation_Id\",\"Start_Timestamp\",\"End_Timestamp\"\n"
              R"("MEMORY_COPY","MEMORY_COPY_HOST_TO_DEVICE",0,"Agent 0","Agent 1",11,40,45)"
              "\n");
    EXPECT_EQ(csv("memory_allocation_trace"),
              R"("Kind","Operation","Agent_Id","Allocation_Size","Address","Correlation_Id",)"
              R"("Start_Timestamp","End_Timestamp"
"MEMORY_ALLOCATION","MEMORY_ALLOCATION_ALLOCATE","Agent 1",64,"0x0000000000000abc",12,1,2
"MEMORY_ALLOCATION","MEMORY_ALLOCATION_FREE","",0,"0x0000000000000abc",13,3,5
)");
}

// Kernels 1 and 3 share a name. Their durations are 1, 2 and 6 ms, so the deviation is sqrt(7) ms.
TEST_F(ExportTest, StatisticsAreByNameLongestFirstInRocprofv3sNumberFormats) {
    EXPECT_EQ(
        csv("kernel_stats"),
        R"("Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev")"
        "\n\"void scale<float>(float*, float)\",4,9000000,3000000.000000,99.99,1000000,"
        "6000000,2645751.311065\n"
        "\"say \"\"hi\"\",\n\x1b[0m\",1,1000,1000.000000,0.0111,1000,1000,0.00000000e+00\n"
        "\"f\",1,10,10.000000,1.111e-04,10,10,0.00000000e+00\n");
    EXPECT_THAT(
        csv("domain_stats"),
        ::testing::ContainsRegex("\n\"KERNEL_DISPATCH\",6,9001010,.*\n\"CUDA_API\",1,20,.*\n"
                                 "\"MEMORY_COPY\",1,5,.*\n\"MEMORY_ALLOCATION\",2,3,"));
}

TEST_F(ExportTest, TheTableHasRocprofv3sLayout) {
    const std::string table = summary_tables(profile, {.has_total = true});
    EXPECT_THAT(table, ::testing::StartsWith("\n    ROCPROFV3 SUMMARY:\n\n    |      "));
    EXPECT_THAT(table, HasSubstr("|      CALLS      | DURATION (nsec) | AVERAGE (nsec)  |"));
    EXPECT_THAT(table,
                HasSubstr("\n    | void scale<float>(float*, float)         | KERNEL_DISPATCH"
                          "   |               4 |         9000000 |       3.000e+06 |     "
                          "99.988468 |         1000000 |         6000000 |       2.646e+06 |"));
    EXPECT_THAT(table, EndsWith(" |\n\n"));
}

TEST_F(ExportTest, TheSummaryKeepsControlCharactersFromTheTerminal) {
    const std::string text = summary({.profile = profile});
    EXPECT_THAT(text,
                ::testing::StartsWith(
                    "app -n (pid 77, traced for 2.50 s, exit status 3)\nAgent 1: Some GPU\n"));
    EXPECT_THAT(text, HasSubstr("  say \"hi\",??[0m  "));
    EXPECT_THAT(text, HasSubstr("host to device, 2.00 KiB"));
    EXPECT_THAT(text, HasSubstr("\n10 records, none lost.\n"));
}

// A trace of each released format version is kept for good, with the CSV that its release wrote.
TEST(StoredTraces, FormatVersion1StillOpensWhole) {
    const testing::TemporaryFolder folder;
    write_trace_csv(TEST_DATA "/format_1.wwt", folder / "t");
    std::string all_csv;
    for (const std::string name : {"agent_info", "kernel_trace", "memory_copy_trace",
                                   "memory_allocation_trace", "opencl_api_trace"}) {
        all_csv += read_small_file(folder / ("t_" + name + ".csv")).value();
    }
    EXPECT_EQ(all_csv, read_small_file(TEST_DATA "/format_1.csv"));

    const analysis::Profile profile = analysis::profile_trace(TEST_DATA "/format_1.wwt");
    std::uint64_t copied_bytes = 0;
    for (const auto& row : profile.rows_of(analysis::Domain::memory_copy)) {
        copied_bytes += row.size_bytes;
    }
    EXPECT_EQ(copied_bytes, 3 * (48 + 20) + 4);
    EXPECT_EQ(profile.work_by_timing[number(Timing::batch)], 12);
    EXPECT_THAT(profile.catalog.process.command,
                ::testing::ElementsAre("opencl_work", "command_buffer"));
    EXPECT_THAT(gaps(profile.catalog), ::testing::IsEmpty());
}

TEST(StoredTraces, FormatVersion1FromAmdsRuntimesStillOpensWhole) {
    const testing::TemporaryFolder folder;
    write_trace_csv(TEST_DATA "/format_1_amd.wwt", folder / "t");
    std::string all_csv;
    for (const std::string name : {"agent_info", "kernel_trace", "memory_copy_trace",
                                   "scratch_memory_trace", "hip_api_trace"}) {
        all_csv += read_small_file(folder / ("t_" + name + ".csv")).value();
    }
    EXPECT_EQ(all_csv, read_small_file(TEST_DATA "/format_1_amd.csv"));

    const analysis::Profile profile = analysis::profile_trace(TEST_DATA "/format_1_amd.wwt");
    EXPECT_THAT(summary({.profile = profile}), HasSubstr("\n919 records, none lost.\n"));
    EXPECT_EQ(profile.catalog.process.host, "host");
    EXPECT_THAT(profile.catalog.process.command, ::testing::ElementsAre("hip_work", "scratch"));
}

TEST(Text, NumbersKeepThreeDigitsAcrossUnits) {
    EXPECT_EQ(with_separators(999), "999");
    EXPECT_EQ(with_separators(1'234'567), "1,234,567");
    EXPECT_EQ(duration_text(999), "999 ns");
    EXPECT_EQ(duration_text(9'996), "10.0 us");
    EXPECT_EQ(duration_text(999'700), "1.00 ms");
    EXPECT_EQ(duration_text(4e12), "4000 s");
    EXPECT_EQ(size_text(3 << 20), "3.00 MiB");
}

TEST(Text, NamesAreCutBetweenCharacters) {
    EXPECT_EQ(shortened("abcdef", 6), "abcdef");
    EXPECT_EQ(shortened("ab\u00e9cdef", 6), "ab...");
}

TEST(Wrapping, KeepsASumOnOneLineIfItFits) {
    const char* const text = "calls 1 = 1 + 0; kernels 20 = 20 + 0.\n";
    EXPECT_EQ(wrapped(text, 30, 2), "calls 1 = 1 + 0;\n  kernels 20 = 20 + 0.\n");
    EXPECT_EQ(wrapped(text, 18, 2), "calls 1 = 1 + 0;\n  kernels 20 = 20\n  + 0.\n");
    EXPECT_EQ(wrapped("one; two three four\n", 15), "one; two three\nfour\n");
}

}  // namespace
}  // namespace warpwave::exports
