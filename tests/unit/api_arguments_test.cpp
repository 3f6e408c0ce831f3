#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <warpwave/warpwave.h>

#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "sdk/api_layout_checks.inc"
#include "sdk/api_table.hpp"
#include "sdk/argument_text.hpp"

namespace warpwave::sdk {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

const auto opencl = WARPWAVE_CALLBACK_TRACING_OPENCL_API;
const auto cuda = WARPWAVE_CALLBACK_TRACING_CUDA_RUNTIME_API;
const auto cuda_driver = WARPWAVE_CALLBACK_TRACING_CUDA_DRIVER_API;
constexpr auto hip = ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API;

struct Argument {
    std::string type;
    std::string name;
    std::string text;
    int depth;
    int dereferences;
    const void* address;
};
using Arguments = std::vector<Argument>;

int note(rocprofiler_callback_tracing_kind_t /*kind*/, int /*operation*/, std::uint32_t index,
         const void* address, int depth, const char* type, const char* name, const char* text,
         int dereferences, void* data) {
    auto& found = *static_cast<Arguments*>(data);
    EXPECT_EQ(index, found.size());
    found.push_back({type, name, text, depth, dereferences, address});
    return 0;
}

rocprofiler_status_t iterate(rocprofiler_callback_tracing_kind_t kind, int operation, void* payload,
                             rocprofiler_callback_tracing_operation_args_cb_t callback,
                             void* data = nullptr, int limit = 1) {
    const rocprofiler_callback_tracing_record_t record{
        .kind = kind, .operation = operation, .payload = payload};
    return rocprofiler_iterate_callback_tracing_kind_operation_args(record, callback, limit, data);
}

template <typename Payload>
Arguments arguments_of(rocprofiler_callback_tracing_kind_t kind, int operation, Payload&& payload,
                       int limit = 1) {
    Arguments found;
    EXPECT_EQ(iterate(kind, operation, &payload, note, &found, limit), ROCPROFILER_STATUS_SUCCESS);
    return found;
}

std::vector<std::string> texts(const Arguments& arguments) {
    std::vector<std::string> found;
    for (const Argument& argument : arguments) found.push_back(argument.name + "=" + argument.text);
    return found;
}

template <typename... Values>
warpwave_callback_tracing_api_data_t words(Values... values) {
    return {.args = {.words = {(std::uint64_t)values...}}};
}

std::string hex(const void* pointer) { return testing::PrintToString(pointer); }

Argument marker_message(const char* message, int limit = 1) {
    rocprofiler_callback_tracing_marker_api_data_t data{.args = {.roctxMarkA = {message}}};
    return arguments_of(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API,
                        ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA, data, limit)
        .at(0);
}

// A readable page, then one that is not.
class Edge {
  public:
    Edge() { mprotect(end(), page_, PROT_NONE); }
    Edge(const Edge&) = delete;
    Edge& operator=(const Edge&) = delete;
    ~Edge() { munmap(pages_, 2 * page_); }

    char* end() const { return static_cast<char*>(pages_) + page_; }

  private:
    std::size_t page_ = getpagesize();
    void* pages_ =
        mmap(nullptr, 2 * page_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

TEST(ApiArguments, ComeInOrderWithTheirTypesAndAddresses) {
    void* allocation = &allocation;
    rocprofiler_callback_tracing_hip_api_data_t data{.args = {.hipMalloc = {&allocation, 4096}}};
    const auto& call = data.args.hipMalloc;
    EXPECT_THAT(arguments_of(hip, ROCPROFILER_HIP_RUNTIME_API_ID_hipMalloc, data, 5),
                ElementsAre(FieldsAre("void**", "ptr", hex(allocation), 2, 1, &call.ptr),
                            FieldsAre("size_t", "size", "4096", 0, 0, &call.size)));
}

TEST(ApiArguments, OfCudaFollowItsStructs) {
    struct {
        std::uint64_t size;
        std::uint64_t func = 0xf00;
        rocprofiler_dim3_t grid{1, 2, 3}, block{64, 1, 1};
        void** args = nullptr;
        std::size_t shared = 48;
        std::uint64_t stream = 0xabc;
    } launch;
    const Arguments found =
        arguments_of(cuda, WARPWAVE_CUDA_RUNTIME_API_ID_cudaLaunchKernel, launch);
    EXPECT_THAT(texts(found),
                ElementsAre("func=0xf00", "gridDim={x=1, y=2, z=3}", "blockDim={x=64, y=1, z=1}",
                            "args=0x0", "sharedMem=48", "stream=0xabc"));
    EXPECT_EQ(found.back().depth, 1);
    EXPECT_EQ(argument_bytes(cuda, WARPWAVE_CUDA_RUNTIME_API_ID_cudaLaunchKernel),
              sizeof launch - sizeof launch.size);
}

TEST(ApiArguments, ValuesArePrintedByTheirForm) {
    const float milliseconds = 1.25;
    EXPECT_THAT(texts(arguments_of(cuda, WARPWAVE_CUDA_RUNTIME_API_ID_cudaEventElapsedTime,
                                   words(&milliseconds, 1, 2))),
                ElementsAre("ms=1.25", "start=0x1", "end=0x2"));
    EXPECT_THAT(texts(arguments_of(cuda, WARPWAVE_CUDA_RUNTIME_API_ID_cudaSetDevice,
                                   words(0x1234'ffff'fffe))),
                ElementsAre("device=-2"));
    EXPECT_THAT(texts(arguments_of(cuda, WARPWAVE_CUDA_RUNTIME_API_ID_cudaMemset3D,
                                   words(0xd00, 16, 4, 5, 7, 10, 20, 30))),
                ElementsAre("pitchedDevPtr={0xd00, 0x10, 0x4, 0x5}", "value=7",
                            "extent={width=10, height=20, depth=30}"));
    const Arguments freed =
        arguments_of(cuda_driver, WARPWAVE_CUDA_DRIVER_API_ID_cuMemFree_v2, words(&milliseconds));
    EXPECT_THAT(texts(freed), ElementsAre("dptr=" + hex(&milliseconds)));
}

TEST(ApiArguments, OfAnOpenClExtensionHaveAWordEach) {
    constexpr std::uint64_t junk = 0xdead'0000'0000;
    const Arguments found = arguments_of(opencl, WARPWAVE_OPENCL_API_ID_clEnqueueSVMMapARM,
                                         words(0xa, junk + 1, 2, 0xb, 64, junk + 3, 0, 0));
    EXPECT_THAT(texts(found), ElementsAre("command_queue=0xa", "blocking_map=1", "flags=2",
                                          "svm_ptr=0xb", "size=64", "num_events_in_wait_list=3",
                                          "event_wait_list=0x0", "event=0x0"));
    EXPECT_EQ(argument_bytes(opencl, WARPWAVE_OPENCL_API_ID_clGetDeviceImageInfoQCOM), 8 * 8);
}

TEST(ApiArguments, PointersAreFollowedNoFurtherThanTheLimit) {
    const char* source = "kernel void k() {}";
    const auto sources = [&](int limit) {
        const Argument found =
            arguments_of(opencl, WARPWAVE_OPENCL_API_ID_clCreateProgramWithSource,
                         words(1, 1, &source, 0, 0), limit)[2];
        return std::pair(found.text, found.dereferences);
    };
    EXPECT_EQ(sources(-1), std::pair(hex(&source), 0));
    EXPECT_EQ(sources(0), std::pair(hex(&source), 0));
    EXPECT_EQ(sources(1), std::pair(hex(source), 1));
    EXPECT_EQ(sources(INT32_MAX), std::pair(std::string(source), 2));
}

TEST(ApiArguments, HandlesAndUntypedMemoryAreNotRead) {
    const std::uint64_t object = 1;
    const Arguments found =
        arguments_of(opencl, WARPWAVE_OPENCL_API_ID_clSVMFree, words(&object, &object), INT32_MAX);
    ASSERT_EQ(found.size(), 2);
    for (const Argument& argument : found) {
        EXPECT_EQ(argument.text, hex(&object));
        EXPECT_EQ(argument.dereferences, 0);
    }
}

void expect_safe_reading() {
    const Edge edge;
    std::memcpy(edge.end() - 3, "abc", 3);  // NOLINT(bugprone-not-null-terminated-result)
    errno = EDOM;
    EXPECT_EQ(marker_message(nullptr).text, "0x0");
    EXPECT_EQ(marker_message(edge.end()).text, hex(edge.end()));
    EXPECT_EQ(marker_message(edge.end()).dereferences, 0);
    EXPECT_EQ(marker_message(edge.end() - 3).text, "abc");
    EXPECT_THAT(texts(arguments_of(cuda, WARPWAVE_CUDA_RUNTIME_API_ID_cudaGetDevice,
                                   words(edge.end() - 3))),
                ElementsAre("device=" + hex(edge.end() - 3)));
    EXPECT_EQ(errno, EDOM);
}

TEST(ApiArguments, UnreadableMemoryIsShownByItsAddress) { expect_safe_reading(); }

bool forbid_process_vm_readv() {
    sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog filter{std::size(rules), rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

TEST(ApiArguments, AreReadWhereAContainerForbidsProcessVmReadv) {
    bool is_forbidden = false;
    std::thread([&] {  // the filter ends with its thread
        is_forbidden = forbid_process_vm_readv();
        expect_safe_reading();
    })
        .join();
    if (!is_forbidden) GTEST_SKIP() << "this kernel has no seccomp filters";
}

TEST(ApiArguments, StringsAreCutAtTheirLimit) {
    EXPECT_EQ(marker_message("").text, "");
    for (const std::size_t length : {511, 512, 513, 4096, 100'000}) {
        EXPECT_EQ(marker_message(std::string(length, 'x').c_str()).text,
                  std::string(std::min(length, max_string_length), 'x'));
    }
}

TEST(ApiArguments, EveryFunctionTakesAnyBytes) {
    std::array<std::uint64_t, 32> payload;
    payload.fill(0x0123'4567'89ab'cdef);
    for (const Kind& kind : callback_kinds()) {
        if (kind.api == 0 || kind.api == ROCPROFILER_CALLBACK_TRACING_RCCL_API ||
            kind.api == ROCPROFILER_CALLBACK_TRACING_ROCJPEG_API) {
            continue;
        }
        const auto number = static_cast<rocprofiler_callback_tracing_kind_t>(kind.number);
        for (auto id = kind.operation_after(-1); id; id = kind.operation_after(*id)) {
            for (const Argument& argument : arguments_of(number, *id, payload, 4)) {
                EXPECT_NE(argument.text, "") << kind.operation_name(*id);
            }
        }
    }
}

TEST(ApiArguments, SizesAreZeroForWhatIsAbsentOrUnknown) {
    EXPECT_EQ(result_bytes(opencl, WARPWAVE_OPENCL_API_ID_clFinish), 4);
    EXPECT_EQ(result_bytes(opencl, WARPWAVE_OPENCL_API_ID_clCreateBuffer), 8);
    EXPECT_EQ(result_bytes(opencl, WARPWAVE_OPENCL_API_ID_clSVMFree), 0);
    EXPECT_EQ(result_bytes(cuda, WARPWAVE_CUDA_RUNTIME_API_ID_cudaCreateChannelDesc), 0);
    EXPECT_EQ(argument_bytes(opencl, WARPWAVE_OPENCL_API_ID_clCommandNDRangeKernelKHR), 0);
    EXPECT_EQ(argument_bytes(opencl, -1), 0);
    EXPECT_EQ(argument_bytes(1000, 0), 0);
    EXPECT_THAT(arguments_of(cuda, WARPWAVE_CUDA_RUNTIME_API_ID_cudaDeviceSynchronize, words()),
                IsEmpty());
    add_operation_name(cuda, 2000, "cudaNewer");
    EXPECT_THAT(arguments_of(cuda, 2000, words()), IsEmpty());
}

TEST(ApiArguments, WhatCannotBeIteratedGivesItsStatus) {
    auto data = words();
    EXPECT_EQ(iterate(opencl, 0, nullptr, note), ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(iterate(opencl, 0, &data, nullptr), ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(iterate(ROCPROFILER_CALLBACK_TRACING_NONE, 0, &data, note),
              ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(iterate(opencl, 999, &data, note), ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND);
    for (const auto kind :
         {ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, ROCPROFILER_CALLBACK_TRACING_RCCL_API,
          ROCPROFILER_CALLBACK_TRACING_LAST}) {
        EXPECT_EQ(iterate(kind, 1, &data, note), ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED);
    }
}

TEST(ApiArguments, ACallbackStopsIterationByItsResultOrByThrowing) {
    auto data = words();
    Arguments found;
    const auto stop = [](auto... values) { return note(values...) + 1; };
    EXPECT_EQ(iterate(opencl, 0, &data, stop, &found), ROCPROFILER_STATUS_SUCCESS);
    EXPECT_EQ(found.size(), 1);
    const auto fail = [](auto...) -> int { throw std::runtime_error("tool"); };
    EXPECT_EQ(iterate(opencl, 0, &data, fail), ROCPROFILER_STATUS_ERROR);
}

TEST(ApiArguments, OfABufferedRecordFollowOnlyStrings) {
    ihipModule_t* module = nullptr;
    rocprofiler_buffer_tracing_hip_api_ext_record_t record{
        .operation = ROCPROFILER_HIP_RUNTIME_API_ID_hipModuleLoad,
        .args = {.hipModuleLoad = {&module, "a.hsaco"}}};
    std::vector<std::string> found;
    const auto status_for = [&](rocprofiler_buffer_tracing_kind_t kind, void* payload) {
        rocprofiler_record_header_t header{.payload = payload};
        header.category = ROCPROFILER_BUFFER_CATEGORY_TRACING;
        header.kind = kind;
        const auto keep = [](auto, int, std::uint32_t, const void*, int, const char*, const char*,
                             const char* text, void* data) {
            static_cast<std::vector<std::string>*>(data)->emplace_back(text);
            return 0;
        };
        return rocprofiler_iterate_buffer_tracing_record_args(header, keep, &found);
    };
    EXPECT_EQ(status_for(ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT, &record),
              ROCPROFILER_STATUS_SUCCESS);
    EXPECT_EQ(status_for(ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT, nullptr),
              ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(status_for(ROCPROFILER_BUFFER_TRACING_NONE, &record),
              ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(status_for(ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API, &record),
              ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED);
    EXPECT_THAT(found, ElementsAre(hex(&module), "a.hsaco"));
}

}  // namespace
}  // namespace warpwave::sdk
