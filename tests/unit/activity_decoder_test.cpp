// The buffer was captured from a real GPU by tests/gpu/programs/capture_activity.cu, which lists
// the work in it.
#include "backends/cuda/activity_decoder.hpp"

#include <cstring>

#include "backends/cuda/cupti.hpp"
#include "backends/cuda/functions.hpp"
#include "base/file.hpp"
#include "unit/support.hpp"

namespace warpwave::cuda {
namespace {

using records::CopyOperation;
using ::testing::ElementsAre;

constexpr AgentId gpu{9};

class ActivityDecoderTest : public ::testing::Test {
  protected:
    void SetUp() override {
        constexpr std::uint32_t default_stream = 7;
        load_cupti();
        decoder.add_device(0, gpu);
        decoder.add_default_stream(default_stream);

        std::uint64_t size = 0;
        std::memcpy(&size, file.data(), sizeof size);
        auto* buffer = reinterpret_cast<std::uint8_t*>(file.data() + sizeof size);
        const char* names = file.data() + sizeof size + size;
        CUpti_Activity* record = nullptr;
        while (cupti.cuptiActivityGetNextRecord(buffer, size, &record) == CUPTI_SUCCESS) {
            if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
                last_kernel = reinterpret_cast<CUpti_ActivityKernel9*>(record);
                last_kernel->name = names + reinterpret_cast<std::uintptr_t>(last_kernel->name);
            }
            const Activity activity = decoder.decode(*record).value();
            if (const auto* kernel = std::get_if<records::KernelDispatch>(&activity.what.event)) {
                kernels.push_back(*kernel);
                kernel_calls.push_back(activity.cupti_correlation);
            } else {
                copies.push_back(std::get<records::MemoryCopy>(activity.what.event));
            }
        }
        ASSERT_EQ(kernels.size(), 8);
    }

    std::string file = read_small_file(TEST_DATA "/cupti_13_h200.activity").value();
    testing::Listener listener{runtime::Topic::kernels};
    ActivityDecoder decoder;
    CUpti_ActivityKernel9* last_kernel = nullptr;
    std::vector<records::KernelDispatch> kernels;
    std::vector<std::uint32_t> kernel_calls;
    std::vector<records::MemoryCopy> copies;
};

TEST_F(ActivityDecoderTest, Kernels) {
    const records::KernelDispatch& stage = kernels[0];
    const records::Kernel& definition = listener.kernels.at(stage.kernel);
    EXPECT_EQ(definition.name, "stage");
    EXPECT_EQ(definition.static_shared_bytes, 1024);
    EXPECT_GT(definition.registers, 0);
    EXPECT_EQ(stage.agent, gpu);
    EXPECT_EQ(stage.shared_bytes, 1024 + 512);
    EXPECT_EQ(std::tuple(stage.grid.x, stage.grid.y, stage.grid.z), std::tuple(128, 6, 2));
    EXPECT_EQ(std::tuple(stage.workgroup.x, stage.workgroup.y, stage.workgroup.z),
              std::tuple(32, 2, 1));
    EXPECT_EQ(stage.work.stream, StreamId::default_stream);
    EXPECT_EQ(stage.work.graph, 0);

    EXPECT_EQ(listener.kernels.at(kernels[1].kernel).name, "_Z5scaleIfEvPT_S0_");
    EXPECT_NE(kernels[1].work.stream, StreamId::default_stream);
}

TEST_F(ActivityDecoderTest, TimesFollowTheOrderOfTheWork) {
    std::uint64_t previous_end_ns = copies.front().work.end_ns;
    for (const records::KernelDispatch& kernel : kernels) {
        EXPECT_EQ(kernel.work.timing, records::Timing::measured);
        EXPECT_GE(kernel.work.start_ns, previous_end_ns);
        EXPECT_GT(kernel.work.end_ns, kernel.work.start_ns);
        previous_end_ns = kernel.work.end_ns;
    }
}

TEST_F(ActivityDecoderTest, GraphNodesShareTheirLaunchAndRecurInEachReplay) {
    for (const std::size_t index : {2, 3, 4}) {
        EXPECT_EQ(kernel_calls[index], kernel_calls[2]);
        EXPECT_EQ(kernel_calls[index + 3], kernel_calls[5]);
        EXPECT_NE(kernels[index].work.graph, 0);
        EXPECT_EQ(kernels[index].work.graph_node, kernels[index + 3].work.graph_node);
        EXPECT_NE(kernels[index].work.graph_node, kernels[index + 1].work.graph_node);
    }
    EXPECT_NE(kernel_calls[2], kernel_calls[5]);
}

TEST_F(ActivityDecoderTest, CopiesAndMemsets) {
    using Seen = std::tuple<CopyOperation, std::uint64_t, AgentId, AgentId, std::uint32_t>;
    std::vector<Seen> seen;
    seen.reserve(copies.size());
    for (const records::MemoryCopy& copy : copies) {
        seen.emplace_back(copy.operation, copy.size_bytes, copy.source, copy.destination,
                          copy.pageable);
    }
    EXPECT_THAT(seen,
                ElementsAre(Seen{CopyOperation::memset, 8192, gpu, gpu, 0},
                            Seen{CopyOperation::host_to_device, 4096, AgentId::host, gpu, 1},
                            Seen{CopyOperation::device_to_device, 2048, gpu, gpu, 0},
                            Seen{CopyOperation::device_to_host, 1024, gpu, AgentId::host, 1}));
}

TEST_F(ActivityDecoderTest, ARecordWithoutTimesIsMarkedAndOtherKindsAreSkipped) {
    auto& record = *reinterpret_cast<CUpti_Activity*>(last_kernel);
    last_kernel->end = 0;
    const Activity unfinished = decoder.decode(record).value();
    EXPECT_EQ(std::get<0>(unfinished.what.event).work.timing, records::Timing::missing);
    record.kind = CUPTI_ACTIVITY_KIND_OVERHEAD;
    EXPECT_FALSE(decoder.decode(record));
}

TEST(CudaFunctions, NamesLoseCuptisVersionButNotTheirOwn) {
    EXPECT_EQ(public_name("cudaLaunchKernel_ptsz_v7000"), "cudaLaunchKernel_ptsz");
    EXPECT_EQ(public_name("cudaGetDeviceProperties_v2_v12000"), "cudaGetDeviceProperties_v2");
    EXPECT_EQ(public_name("cuMemAlloc_v2"), "cuMemAlloc_v2");
}

TEST(CudaFunctions, RolesAndGetters) {
    EXPECT_EQ(role_of("cuLaunchKernelEx_ptsz"), Role::launches_kernel);
    EXPECT_EQ(role_of("cuLaunchHostFunc"), Role::none);
    EXPECT_EQ(role_of("cuMemsetD8Async"), Role::fills);
    EXPECT_TRUE(is_getter("cudaGetDevice"));
    EXPECT_FALSE(is_getter("cudaGetDeviceProperties"));
    EXPECT_FALSE(is_getter("cudaStreamSynchronize"));
}

}  // namespace
}  // namespace warpwave::cuda
