#include "backends/cuda/kernel_call.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cuda/driver.hpp"
#include "base/error.hpp"

namespace warpwave::cuda {
namespace {

Launcher launcher_for(const auto& call, CUstream stream) {
    if constexpr (requires { call.config; }) {
        const CUlaunchConfig& given = *call.config;
        return [function = call.f, stream, config = given,
                attributes = std::vector(given.attrs, given.attrs + given.numAttrs)](
                   void** parameters, void** extra) mutable {
            config.hStream = stream;
            config.attrs = attributes.data();
            return WARPWAVE_DRIVER(cuLaunchKernelEx, &config, function, parameters, extra);
        };
    } else if constexpr (requires { call.extra; }) {
        return [call, stream](void** parameters, void** extra) {
            return WARPWAVE_DRIVER(cuLaunchKernel, call.f, call.gridDimX, call.gridDimY,
                                   call.gridDimZ, call.blockDimX, call.blockDimY, call.blockDimZ,
                                   call.sharedMemBytes, stream, parameters, extra);
        };
    } else {
        return [call, stream](void** parameters, void** /*extra*/) {
            return WARPWAVE_DRIVER(cuLaunchCooperativeKernel, call.f, call.gridDimX, call.gridDimY,
                                   call.gridDimZ, call.blockDimX, call.blockDimY, call.blockDimZ,
                                   call.sharedMemBytes, stream, parameters);
        };
    }
}

// The others name events, or are newer than this code.
bool concerns_only_its_kernel(const CUlaunchAttribute& attribute) {
    return attribute.id < CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
           (attribute.id >= CU_LAUNCH_ATTRIBUTE_PRIORITY &&
            attribute.id <= CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN);
}

}  // namespace

CUresult SavedLaunch::launch() const {
    std::vector<void*> parameters;
    parameters.reserve(arguments_.size());
    for (const std::string& bytes : arguments_)
        parameters.push_back(const_cast<char*>(bytes.data()));
    if (!is_one_buffer_) return launcher_(parameters.data(), nullptr);
    std::size_t size_bytes = arguments_.front().size();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, parameters.front(),
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &size_bytes, CU_LAUNCH_PARAM_END};
    return launcher_(nullptr, extra);
}

template <typename Arguments>
void KernelCall::read(const Arguments& arguments, bool is_per_thread) {
    handle_ = arguments.f;
    parameters_ = arguments.kernelParams;
    if constexpr (requires { arguments.extra; }) extra_ = arguments.extra;
    if constexpr (requires { arguments.config; }) {
        stream_ = arguments.config->hStream;
        attributes_ = {arguments.config->attrs, arguments.config->numAttrs};
    } else {
        stream_ = arguments.hStream;
    }
    if (stream_ == nullptr && is_per_thread) stream_ = CU_STREAM_PER_THREAD;
    launcher_ = launcher_for(arguments, stream_);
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

KernelCall::Bytes KernelCall::separate_arguments() const {
    // Headers before CUDA 12.4 lack it.
    static void* const describe_parameter = find_in_driver("cuFuncGetParamInfo");
    using DescribeParameter = CUresult(CUfunction, std::size_t, std::size_t*, std::size_t*);

    CUfunction loaded = function().loaded;
    Bytes found{.are_all = loaded != nullptr};
    for (std::size_t index = 0;; ++index) {
        std::size_t offset = 0;
        std::size_t size_bytes = 0;
        const CUresult result =
            call_driver<DescribeParameter>(describe_parameter, loaded, index, &offset, &size_bytes);
        if (result != CUDA_SUCCESS) {
            found.are_all &= result == CUDA_ERROR_INVALID_VALUE;  // it was past the last
            return found;
        }
        const auto* const bytes = static_cast<const char*>(parameters_[index]);
        found.are_all &= bytes != nullptr;
        if (bytes != nullptr) found.pieces.emplace_back(bytes, size_bytes);
    }
}

KernelCall::Bytes KernelCall::argument_bytes() const {
    if (parameters_ != nullptr) return separate_arguments();
    Bytes found;
    const char* buffer = nullptr;
    std::size_t size_bytes = 0;
    for (void** entry = extra_; entry != nullptr && *entry != CU_LAUNCH_PARAM_END; entry += 2) {
        const auto key = reinterpret_cast<std::uintptr_t>(entry[0]);
        if (key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
            buffer = static_cast<const char*>(entry[1]);
        } else if (key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) {
            size_bytes = *static_cast<const std::size_t*>(entry[1]);
        } else {
            found.are_all = false;
        }
    }
    if (buffer != nullptr) found.pieces.emplace_back(buffer, size_bytes);
    return found;
}

std::vector<KernelCall::Word> KernelCall::argument_words() const {
    constexpr std::size_t word_bytes = sizeof(std::uint64_t);
    std::vector<Word> words;
    for (const std::string_view bytes : argument_bytes().pieces) {
        for (std::size_t at = 0; at + word_bytes <= bytes.size(); at += word_bytes) {
            words.push_back({.is_whole_argument = bytes.size() == word_bytes});
            std::memcpy(&words.back().value, bytes.data() + at, word_bytes);
        }
    }
    return words;
}

SavedLaunch KernelCall::saved() const {
    const auto [pieces, are_all] = argument_bytes();
    if (!are_all || !std::ranges::all_of(attributes_, concerns_only_its_kernel)) {
        throw Error("their launch cannot be repeated after its call");
    }
    return {launcher_, {pieces.begin(), pieces.end()}, parameters_ == nullptr && !pieces.empty()};
}

}  // namespace warpwave::cuda
