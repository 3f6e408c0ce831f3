#include "backends/cuda/cubin.hpp"

#include <random>

#include "base/file.hpp"
#include "unit/support.hpp"

namespace warpwave::cuda {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;

// What CUPTI handed over for the kernels of tests/gpu/programs/cuda_work.cu.
std::string captured_cubin() { return read_small_file(TEST_DATA "/cuda_work_sm_90.cubin").value(); }

// The numbers are those that nvcc -Xptxas -v prints.
TEST(CubinTest, KernelsHaveTheirNamesAndSizes) {
    std::vector<std::tuple<std::string, int, int, int, int>> kernels;
    for (const runtime::Symbol& kernel : read_kernels(captured_cubin())) {
        kernels.emplace_back(kernel.name, kernel.argument_bytes, kernel.shared_bytes,
                             kernel.private_bytes, kernel.registers);
    }
    EXPECT_THAT(kernels,
                ElementsAre(FieldsAre("_Z5stageIfEvPT_", 8, 800, 0, 10),
                            FieldsAre("spin", 8, 0, 0, 8), FieldsAre("empty", 0, 0, 0, 4)));
}

// The numbers are those that readelf prints for their sections.
TEST(CubinTest, FunctionsHaveTheirOffsetsInTheFile) {
    const std::string cubin = captured_cubin();
    EXPECT_EQ(read_function_offsets(cubin),
              (FunctionOffsets{{"_Z5stageIfEvPT_", 0xa80}, {"spin", 0xc80}, {"empty", 0xe00}}));
}

TEST(CubinTest, WritableVariablesAndTheUseOfTheHeapAreFound) {
    const Globals globals = read_globals(read_small_file(TEST_DATA "/globals_sm_90.cubin").value());
    EXPECT_THAT(globals.variables, ::testing::UnorderedElementsAre("zeroed", "initialized"));
    EXPECT_TRUE(globals.uses_heap);
    EXPECT_FALSE(globals.launches_kernels);
    EXPECT_FALSE(read_globals(captured_cubin()).uses_heap);
}

TEST(CubinTest, WhatIsNoCubinIsRefused) {
    EXPECT_THAT([] { read_kernels(std::string(100, 'x')); }, testing::throws_error_with("ELF"));
    EXPECT_THAT([] { read_kernels(captured_cubin().substr(0, 3000)); },
                testing::throws_error_with("cut short"));
}

TEST(CubinTest, DamageIsReadOrRefusedWithAnError) {
    const std::string whole = captured_cubin();
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
        std::string damaged = whole;
        for (int byte = 0; byte < 40; ++byte)
            damaged[random() % damaged.size()] = static_cast<char>(random());
        try {
            read_kernels(damaged);
        } catch (const Error&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 0);
    EXPECT_LT(refused, 300);
}

}  // namespace
}  // namespace warpwave::cuda
