#include <sys/stat.h>

#include <csignal>
#include <random>

#include "analysis/profile.hpp"
#include "collector/code_resolver.hpp"
#include "export/inspection_summary.hpp"
#include "export/summary.hpp"
#include "symbols/child.hpp"
#include "symbols/dwarf_lines.hpp"
#include "symbols/nvdisasm.hpp"
#include "symbols/source_files.hpp"
#include "unit/code_support.hpp"

namespace warpwave::symbols {
namespace {

using Format = records::Code::Format;
using Kind = records::Attachment::Kind;
using ::testing::Contains;
using testing::contents_of;
using ::testing::ElementsAre;
using testing::FakeNvdisasm;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using testing::write_file;

constexpr CodeObjectId object{1};

// Every line with code does one thing that no other does.
constexpr const char* host_source = R"(#include "lib/clang/builtins.h"
namespace maths {
static inline int helper(int x, int y) {
    return x / y;
}
int mix(int x, int y, int z) {
    x = helper(x, y);
    x = builtin(x, z);
    return x;
}
}
)";

class SymbolsTest : public ::testing::Test {
  protected:
    // Gives the image of code.cpp, or nothing if this machine lacks the compiler.
    std::string compile(const std::string& command, const std::string& source = host_source,
                        const std::string& name = "code.cpp") {
        write_file(folder / name, source);
        write_file(folder / "lib/clang/builtins.h",
                   "static inline int builtin(int x, int y) {\n    return x * y;\n}\n");
        const std::string line =
            "cd " + folder.path() + " && " + command + " " + name + " -o image";
        // NOLINTNEXTLINE(bugprone-command-processor): the test's own command
        return std::system(line.c_str()) == 0 ? contents_of(folder / "image") : "";
    }

    std::string compile_for_host(const std::string& flags = "-g") {
        return compile(HOST_COMPILER " -O1 -shared -fPIC -nostdlib " + flags);
    }

    // One sample at every `step` bytes of all functions.
    void hit_functions(const std::string& bytes, Format format, std::uint64_t step) {
        const Image image(bytes, format);
        for (std::uint64_t address = 0; address < 0x20000; address += step) {
            if (image.function_at(address) != nullptr) offsets.push_back(address - first_address);
        }
        ASSERT_THAT(offsets, Not(IsEmpty()));
    }

    void collect(const std::string& image, Format format, const TimeLimits& limits = {}) {
        std::filesystem::remove(path);
        testing::TraceMaker trace(path);
        trace.define(records::Code{object, AgentId{2}, format, "kernels", first_address});
        if (!attached_source.empty())
            trace.attach(Kind::source, 1, "program_1.cl", attached_source);
        trace.attach(Kind::image, 1, "", image);
        std::vector<records::PcSample> samples;
        samples.reserve(offsets.size());
        for (const std::uint64_t offset : offsets)
            samples.push_back({.object = object, .offset = offset});
        trace.write(samples);
        if (is_cut_off) return trace.cut_off();
        trace.resolve(limits);
        trace.finish();
    }

    // Only what is stored: it looks nothing up.
    trace::Catalog stored() const {
        trace::Reader reader(path);
        reader.for_each_event([](const auto& /*event*/) {});
        return reader.catalog();
    }

    // "function file:line text" for each offset.
    std::vector<std::string> described(const trace::Catalog& catalog) const {
        std::vector<std::string> lines;
        for (const std::uint64_t offset : offsets) {
            const auto [function, text, file, line] = catalog.instructions.at(object, offset);
            lines.push_back(std::string(function) + " " +
                            std::string(file.substr(file.rfind('/') + 1)) + ":" +
                            std::to_string(line) + " " + std::string(text));
        }
        return lines;
    }

    std::string summary() const {
        return exports::summary({.profile = analysis::profile_trace(path)});
    }

    testing::TemporaryFolder folder;
    const std::string path = folder / "t.wwt";
    std::vector<std::uint64_t> offsets;
    std::uint64_t first_address = 0;
    std::string attached_source;
    bool is_cut_off = false;
};

#ifdef __x86_64__
const std::string host_division = "idiv";
const std::string host_product = "imul";
#else
const std::string host_division = "sdiv";
const std::string host_product = "mul";
#endif
const std::string mix = "maths::mix(int, int, int) ";

TEST_F(SymbolsTest, HostCodeHasTheUsersLinesAlsoWhereARuntimesHeaderWasInlined) {
    first_address = 0x100;
    const std::string image = compile_for_host();
    hit_functions(image, Format::host_elf, 1);
    collect(image, Format::host_elf);
    EXPECT_THAT(described(stored()), Contains(StartsWith(mix + "code.cpp:4 " + host_division)));
    EXPECT_THAT(described(stored()), Contains(StartsWith(mix + "code.cpp:8 " + host_product)));
    EXPECT_THAT(described(stored()), Not(Contains(HasSubstr("builtins.h"))));
    EXPECT_THAT(stored().notices, IsEmpty());

    const std::string before = summary();
    EXPECT_THAT(before, HasSubstr("      8      x = builtin(x, z);\n"));
    std::filesystem::remove(folder / "code.cpp");
    EXPECT_EQ(summary(), before);
}

TEST_F(SymbolsTest, PoclsCopyOfTheSourceIsTheAttachedOneAndItsWrappersAreTheKernel) {
    attached_source = R"(extern "C" {
int _pocl_kernel_add_workgroup(int x) { return x + 1; }
int _pocl_kernel_add_workgroup_workgroup(int x) { return x + 2; }
int _pocl_kernel_add_workgroup_workgroup_fast(int x) { return x + 3; }
})";
    const std::string image = compile(HOST_COMPILER " -x c++ -g -O1 -shared -nostdlib",
                                      attached_source, "tempfile_a1B2c3.cl");
    hit_functions(image, Format::host_elf, 1);
    collect(image, Format::host_elf);
    EXPECT_THAT(described(stored()), ::testing::Each(StartsWith("add_workgroup program_1.cl:")));
    EXPECT_THAT(summary(), HasSubstr("{ return x + 3; }"));
}

TEST_F(SymbolsTest, WithoutLinesInstructionsAreShownWithTheRemedy) {
    const std::string image = compile_for_host("-s");
    hit_functions(image, Format::host_elf, 1);
    offsets.resize(1);
    collect(image, Format::host_elf);
    EXPECT_THAT(summary(), ::testing::ContainsRegex(
                               "Hot instructions\n.*100.0% +1  maths::mix  \\+0x0 +[a-z]"));
    EXPECT_THAT(summary(), HasSubstr("Note: to see source lines, add --source-lines"));
}

TEST_F(SymbolsTest, ABranchNamesAnOffsetOrAnotherFunction) {
    const std::string image = compile(HOST_COMPILER " -O1 -shared -fPIC -nostdlib", R"(extern "C" {
[[gnu::noinline]] static void poke(volatile int* place) { *place = 1; }
void forever(int* place) { for (;;) poke(place); }
})");
    hit_functions(image, Format::host_elf, 1);
    collect(image, Format::host_elf);
    EXPECT_THAT(described(stored()),
                Contains(::testing::MatchesRegex("forever :0 (callq|bl) poke")));
    EXPECT_THAT(described(stored()),
                Contains(::testing::MatchesRegex("forever :0 (jmp|b) 0x.{1,2}")));
}

TEST_F(SymbolsTest, ACutOffTraceIsResolvedAsItIsReadAndOpensNoSource) {
    const std::string image = compile_for_host();
    hit_functions(image, Format::host_elf, 1);
    collect(image, Format::host_elf);
    const std::vector<std::string> whole = described(stored());
    is_cut_off = true;
    collect(image, Format::host_elf);
    EXPECT_EQ(described(analysis::profile_trace(path).catalog), whole);
    EXPECT_THAT(summary(), HasSubstr("code.cpp:4"));
    EXPECT_THAT(summary(), Not(HasSubstr("x / y")));
}

TEST_F(SymbolsTest, CodeForAArch64IsReadOnAnyMachine) {
    const std::string image =
        compile(CLANG " --target=aarch64-linux-gnu -g -O1 -shared -nostdlib -fuse-ld=lld");
    if (image.empty()) GTEST_SKIP() << "it needs clang and lld";
    hit_functions(image, Format::host_elf, 4);
    collect(image, Format::host_elf);
    EXPECT_THAT(described(stored()),
                ElementsAre(mix + "code.cpp:4 sdiv w8, w0, w1", mix + "code.cpp:8 mul w0, w8, w2",
                            mix + "code.cpp:9 ret"));
}

TEST_F(SymbolsTest, AnAmdCodeObjectIsReadAndItsSourceIsCheckedByItsSum) {
    std::string source = R"(kernel void triple(global float* values) {
    values[1] = values[0] * 3;
}
)";
    const std::string image =
        compile(CLANG " --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -gdwarf-5 -O1", source,
                "code.cl");
    if (image.empty()) GTEST_SKIP() << "it needs clang and lld";
    hit_functions(image, Format::amd_elf, 4);
    collect(image, Format::amd_elf);
    if (stored().resolutions.at(object).lacks_text) GTEST_SKIP() << "it needs libamd_comgr";
    EXPECT_THAT(described(stored()), Contains(StartsWith("triple code.cl:2 global_store_dword ")));
    EXPECT_EQ(described(stored()).back(), "triple code.cl:3 s_endpgm");
    EXPECT_THAT(summary(), HasSubstr("values[0] * 3;"));

    source[source.find('3')] = '4';
    write_file(folder / "code.cl", source);
    collect(image, Format::amd_elf);
    EXPECT_THAT(summary(),
                HasSubstr("code.cl is not stored: it has changed since the code was built"));
    EXPECT_THAT(summary(), Not(HasSubstr("values[0]")));
}

TEST_F(SymbolsTest, OnlyRegularTextFilesOfLimitedSizeAreStored) {
    const std::string file = folder / "a.cl";
    const auto read = [&] { return read_source(file, 2, {}); };
    EXPECT_EQ(read(), std::nullopt);
    ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
    EXPECT_THAT(read, testing::throws_error_with("not a regular file"));
    std::filesystem::remove(file);
    for (const auto& [text, reason] :
         {std::pair{std::string("a\nb\0", 4), "not text"},
          {"one line\n", "has changed"},
          {std::string(most_source_bytes + 1, '\n'), "larger than 4 MiB"}}) {
        write_file(file, text);
        EXPECT_THAT(read, testing::throws_error_with(reason));
    }
    write_file(file, "a\r\nb");
    EXPECT_EQ(read(), "a\r\nb");
}

TEST_F(SymbolsTest, DamageGivesAWarningAndLeavesTheSamples) {
    const std::string image = compile_for_host();
    hit_functions(image, Format::host_elf, 1);
    collect(image.substr(0, image.size() / 2), Format::host_elf);
    EXPECT_THAT(
        summary(),
        HasSubstr(
            "Warning: the code object 'kernels' could not be read in full: the code is cut short"));
    EXPECT_THAT(summary(), HasSubstr("(in kernels)"));

    // The symbols, the debugging information and the section headers are at the end.
    const std::size_t start = Image(image, Format::host_elf).section(".comment")->sh_offset;
    std::mt19937 random(6);
    for (int round = 0; round < 40; ++round) {
        std::string damaged = image;
        for (int count = 0; count < 12; ++count) {
            damaged[start + random() % (image.size() - start)] = static_cast<char>(random());
        }
        collect(damaged, static_cast<Format>(1 + round % 2));
        ASSERT_EQ(analysis::profile_trace(path).inspection.hot_spots.at(0).total, offsets.size());
    }
}

TEST(Child, ACrashOrAHangEndsOnlyTheChildAndItsOutputStays) {
    Child crashing([](const File& output) { output.write("so far"), raise(SIGSEGV); },
                   300'000 * ns_per_ms);
    crashing.wait();
    EXPECT_TRUE(crashing.has_failed() && !crashing.was_stopped());
    EXPECT_EQ(crashing.output(), "so far");

    Child hanging([](const File& /*output*/) { pause(); }, ns_per_ms);
    hanging.wait();
    EXPECT_TRUE(hanging.has_failed() && hanging.was_stopped());
}

class CubinTest : public SymbolsTest {
  protected:
    const std::string cubin = contents_of(TEST_DATA "/lines_sm_90.cubin");
    const Image image{cubin, Format::cubin};
    const std::uint64_t tally = image.section(".text.tally")->sh_offset;
    const std::uint64_t scale = image.section(".text._Z5scalePfi")->sh_offset;
    const std::string print_listing = "cat " TEST_DATA "/lines_sm_90.sass";
};

TEST_F(CubinTest, TheListingGivesTextsAndLines) {
    const FakeNvdisasm fake(folder, print_listing);
    offsets = {tally + 0x80, scale + 0x60,  scale + 0xc0, scale + 0xe0,
               scale + 0xf0, scale + 0x230, scale + 0x260};
    collect(cubin, Format::cubin);
    EXPECT_THAT(
        described(stored()),
        ElementsAre("tally lines_sm_90.cu:15 @P0 REDG.E.ADD.STRONG.GPU desc[UR4][R2.64], R5",
                    "scale(float*, int) lines_sm_90.cu:8 LDG.E R0, desc[UR6][R4.64]",
                    "scale(float*, int) lines_sm_90.cu:3 FFMA R0, R0, R3, 1",
                    "scale(float*, int) lines_sm_90.cu:10 @!P0 BRA 0xb0",
                    "scale(float*, int) lines_sm_90.cu:11 SHFL.DOWN PT, R3, R0, 0x1, 0x1f",
                    "square(float) lines_sm_90.cu:5 FFMA R6, R3, R3, 3",
                    "__cuda_sm20_rcp_rn_f32_slowpath :0 IMAD.SHL.U32 R0, R2, 0x2, RZ"));
}

TEST_F(CubinTest, LibdwFindsTheSameLinesAsNvdisasm) {
    hit_functions(cubin, Format::cubin, 16);
    const auto listed = read_listing(contents_of(TEST_DATA "/lines_sm_90.sass"), image, offsets);
    std::vector<Position> positions;
    for (const auto& inlined : find_positions(image, offsets))
        positions.push_back(users_position(inlined));
    for (std::size_t index = 0; index < offsets.size(); ++index) {
        EXPECT_EQ(positions[index].line, listed[index].position.line) << offsets[index];
        EXPECT_EQ(positions[index].file, listed[index].position.file);
    }
}

TEST_F(CubinTest, NvdisasmGetsTheImageAndOnlyTheFunctionsThatWereHit) {
    const FakeNvdisasm fake(folder,
                            "echo \"$@\" > " + folder / "words; cp \"$6\" " + folder / "seen");
    offsets = {tally + 0x10};
    collect(cubin, Format::cubin);
    EXPECT_THAT(contents_of(folder / "words"), HasSubstr("--cuda-function-index 15 "));
    EXPECT_EQ(contents_of(folder / "seen"), cubin);
}

TEST_F(CubinTest, IfNvdisasmFailsOrHangsTheLinesAreStillFound) {
    offsets = {scale + 0x60};
    for (const auto& [commands, limit_ms, reason] :
         {std::tuple{"echo no such GPU >&2; exit 1", 300'000, "nvdisasm failed: no such GPU"},
          {"exec sleep 1000", 1, "nvdisasm took more than"}}) {
        const FakeNvdisasm fake(folder, commands);
        collect(cubin, Format::cubin, {.object_ns = limit_ms * ns_per_ms});
        EXPECT_THAT(described(stored()), ElementsAre("scale(float*, int) lines_sm_90.cu:8 "));
        EXPECT_THAT(exports::gaps(stored()), ElementsAre(HasSubstr(reason)));
    }
}

TEST_F(CubinTest, WhenTheTimeForAllIsUpNvdisasmIsNotRun) {
    const FakeNvdisasm fake(folder, print_listing);
    offsets = {scale + 0x60};
    collect(cubin, Format::cubin, {.disassembly_ns = 0});
    EXPECT_THAT(described(stored()), ElementsAre("scale(float*, int) lines_sm_90.cu:8 "));
    EXPECT_THAT(summary(), HasSubstr("Note: 1 of the code objects were not disassembled"));
}

TEST_F(CubinTest, WhatWasMissingWhenCollectingIsLookedUpWhenReading) {
    if (!find_nvdisasm().empty()) GTEST_SKIP() << "this machine has nvdisasm";
    offsets = {scale + 0x60};
    collect(cubin, Format::cubin);
    EXPECT_THAT(exports::inspection_notes(analysis::profile_trace(path)),
                ElementsAre(HasSubstr("need nvdisasm: install")));

    const FakeNvdisasm fake(folder, print_listing);
    const analysis::Profile profile = analysis::profile_trace(path);
    EXPECT_THAT(described(profile.catalog), ElementsAre(HasSubstr(".cu:8 LDG.E")));
    EXPECT_THAT(exports::inspection_notes(profile), IsEmpty());
}

TEST_F(CubinTest, TheCollectorGoesOnWhileNvdisasmRuns) {
    ASSERT_EQ(mkfifo((folder / "gate").c_str(), 0600), 0);
    const FakeNvdisasm fake(folder, "cat " + folder / "gate; " + print_listing);
    offsets = {scale + 0x60};
    is_cut_off = true;
    collect(cubin, Format::cubin);
    std::vector<collector::Recording> recordings{{.path = path, .catalog = stored()}};
    recordings[0].catalog.ending = records::Ending{7};

    collector::CodeResolver resolver(recordings);
    resolver.poll();
    File gate(folder / "gate", O_WRONLY);  // it opens once nvdisasm runs
    resolver.poll();
    EXPECT_FALSE(stored().ending);
    gate.close();
    resolver.finish();
    EXPECT_THAT(described(stored()), ElementsAre(HasSubstr(".cu:8 LDG.E")));
    EXPECT_EQ(stored().ending.value().end_ns, 7);
}

TEST_F(CubinTest, ASourceOfAnotherSizeHasChanged) {
    const std::string source = contents_of(TEST_DATA "/lines_sm_90.cu");
    EXPECT_TRUE(SourceStamps(image).match("/elsewhere/lines_sm_90.cu", source));
    EXPECT_FALSE(SourceStamps(image).match("/elsewhere/lines_sm_90.cu", "\n" + source));
}

TEST_F(CubinTest, TheInstalledToolkitAgrees) {
    const std::string built = compile(NVCC " -cubin -arch=sm_80 -lineinfo",
                                      contents_of(TEST_DATA "/lines_sm_90.cu"), "code.cu");
    if (built.empty()) GTEST_SKIP() << "it needs nvcc";
    hit_functions(built, Format::cubin, 16);
    collect(built, Format::cubin);
    const std::string text = find_nvdisasm().empty() ? "" : "LDG.E";
    EXPECT_THAT(described(stored()), Contains(StartsWith("scale(float*, int) code.cu:8 " + text)));
    EXPECT_THAT(described(stored()), Contains(StartsWith("tally code.cu:15")));
    EXPECT_THAT(summary(), HasSubstr("float x = values[threadIdx.x];"));
    EXPECT_THAT(stored().notices, IsEmpty());
}

}  // namespace
}  // namespace warpwave::symbols
