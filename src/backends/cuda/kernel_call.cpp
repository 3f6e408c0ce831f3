#include "backends/cuda/kernel_call.hpp"

#include <cstring>

#include "backends/cuda/driver.hpp"
#include "base/error.hpp"

namespace warpwave::cuda {
namespace {

CUresult launch_again(const auto& call, CUstream stream) {
    if constexpr (requires { call.config; }) {
        CUlaunchConfig config = *call.config;
        config.hStream = stream;
        return WARPWAVE_DRIVER(cuLaunchKernelEx, &config, call.f, call.kernelParams, call.extra);
    } else if constexpr (requires { call.extra; }) {
        return WARPWAVE_DRIVER(cuLaunchKernel, call.f, call.gridDimX, call.gridDimY, call.gridDimZ,
                               call.blockDimX, call.blockDimY, call.blockDimZ, call.sharedMemBytes,
                               stream, call.kernelParams, call.extra);
    } else {
        return WARPWAVE_DRIVER(cuLaunchCooperativeKernel, call.f, call.gridDimX, call.gridDimY,
                               call.gridDimZ, call.blockDimX, call.blockDimY, call.blockDimZ,
                               call.sharedMemBytes, stream, call.kernelParams);
    }
}

void append_words(std::vector<KernelCall::Word>& words, const void* bytes, std::size_t size_bytes) {
    constexpr std::size_t word_bytes = sizeof(std::uint64_t);
    for (std::size_t at = 0; bytes != nullptr && at + word_bytes <= size_bytes; at += word_bytes) {
        words.push_back({.is_whole_argument = size_bytes == word_bytes});
        std::memcpy(&words.back().value, static_cast<const char*>(bytes) + at, word_bytes);
    }
}

}  // namespace

template <typename Arguments>
void KernelCall::read(const Arguments& arguments, bool is_per_thread) {
    handle_ = arguments.f;
    parameters_ = arguments.kernelParams;
    if constexpr (requires { arguments.extra; }) extra_ = arguments.extra;
    if constexpr (requires { arguments.config; }) {
        stream_ = arguments.config->hStream;
    } else {
        stream_ = arguments.hStream;
    }
    if (stream_ == nullptr && is_per_thread) stream_ = CU_STREAM_PER_THREAD;
    launch_ = [arguments, stream = stream_] { return launch_again(arguments, stream); };
}

KernelCall::KernelCall(CUpti_CallbackId function, const CUpti_CallbackData& call)
    : context_(call.context), name_(call.symbolName != nullptr ? call.symbolName : "") {
#define READ(name)                                                    \
    case CUPTI_DRIVER_TRACE_CBID_##name:                              \
    case CUPTI_DRIVER_TRACE_CBID_##name##_ptsz:                       \
        read(*static_cast<const name##_params*>(call.functionParams), \
             function == CUPTI_DRIVER_TRACE_CBID_##name##_ptsz);      \
        break
    switch (function) {
        READ(cuLaunchKernel);
        READ(cuLaunchKernelEx);
        READ(cuLaunchCooperativeKernel);
        default:
            throw Error(std::string("they are launched with ") + call.functionName);
    }
}

// The arguments come one by one, or in a single buffer.
std::vector<KernelCall::Word> KernelCall::argument_words() const {
    // Headers before CUDA 12.4 lack it.
    static void* const describe_parameter = find_in_driver("cuFuncGetParamInfo");
    using DescribeParameter = CUresult(CUfunction, std::size_t, std::size_t*, std::size_t*);

    std::vector<Word> words;
    CUfunction loaded = function().loaded;
    std::size_t offset = 0;
    std::size_t size_bytes = 0;
    for (std::size_t index = 0; parameters_ != nullptr; ++index) {
        if (call_driver<DescribeParameter>(describe_parameter, loaded, index, &offset,
                                           &size_bytes) != CUDA_SUCCESS) {
            return words;
        }
        append_words(words, parameters_[index], size_bytes);
    }
    const void* buffer = nullptr;
    for (void** entry = extra_; entry != nullptr && *entry != CU_LAUNCH_PARAM_END; entry += 2) {
        const auto key = reinterpret_cast<std::uintptr_t>(entry[0]);
        if (key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) buffer = entry[1];
        if (key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) {
            size_bytes = *static_cast<const std::size_t*>(entry[1]);
        }
    }
    append_words(words, buffer, size_bytes);
    return words;
}

}  // namespace warpwave::cuda
