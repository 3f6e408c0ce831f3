#include "backends/cuda/profiler.hpp"

#include <dlfcn.h>

#include <string>

#include "backends/cuda/cupti.hpp"
#include "base/process.hpp"
#include "services/catalogue/refusal.hpp"

namespace warpwave::cuda {
namespace {

using counters::Refusal;
using Cause = Refusal::Cause;

std::string cupti_path() { return library_holding(reinterpret_cast<void*>(cupti.cuptiSubscribe)); }

template <typename Function>
void look_up(void* library, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function != nullptr) return;
    dlerror();
    throw Refusal(Cause::no_counters,
                  "PC sampling and counters need the CUPTI of CUDA 12.6 or later, and '" +
                      cupti_path() + "' lacks " + name);
}

Profiler load_profiler() {
    void* library = nullptr;
    try {
        library = load_cupti();
    } catch (const Error& error) {
        throw Refusal(Cause::no_counters, error.what());
    }
    Profiler functions;
#define LOOK_UP(name) look_up(library, #name, functions.name);
    WARPWAVE_PROFILER_FUNCTIONS(LOOK_UP)
    return functions;
}

struct Explanation {
    Cause cause;
    std::string text;
};

Explanation explain(CUptiResult result) {
    switch (result) {
        case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
            return {Cause::forbidden,
                    "the driver keeps counters for administrators; run with CAP_SYS_ADMIN, or load "
                    "the nvidia module with NVreg_RestrictProfilingToAdminUsers=0"};
        case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
            return {Cause::forbidden,
                    "this is a vGPU; have the host enable profiling for it, or pass the whole GPU "
                    "through"};
        case CUPTI_ERROR_HARDWARE_BUSY:
        case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
        case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
            return {Cause::busy,
                    "another profiler or DCGM is using the counters; end it, or run "
                    "'dcgmi profile --pause'"};
        case CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED:
            return {Cause::no_counters, "a MIG instance cannot do that; use a whole GPU"};
        case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
            return {Cause::forbidden,
                    "confidential computing hides the counters; use its devtools mode"};
        case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED:
        case CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED:
        case CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED:
            return {Cause::no_counters, "CUPTI cannot count on this kind of device or system"};
        case CUPTI_ERROR_OUT_OF_MEMORY:
            return {Cause::failed, "free some memory, or ask for fewer counters"};
        default:
            return {Cause::failed,
                    "check that no other profiler or DCGM is using the counters, and that '" +
                        cupti_path() + "' is as new as the GPU and no newer than the driver"};
    }
}

}  // namespace

const Profiler& profiler() {
    static const Profiler functions = load_profiler();
    return functions;
}

void initialize_profiler() {
    const Profiler& functions = profiler();
    const OwnCalls own;
    use_boot_time();
    [[maybe_unused]] static const auto once =
        call_profiler(functions.cuptiProfilerInitialize, "start counting",
                      WARPWAVE_PARAMS(CUpti_Profiler_Initialize_Params));
}

// The range profiler's own image needs a context, and that of PM sampling serves for both.
std::vector<std::uint8_t> read_availability(int device) {
    std::vector<std::uint8_t> image;
    const auto ask = [&] {
        return call_profiler(profiler().cuptiPmSamplingGetCounterAvailability, "use the counters",
                             WARPWAVE_PARAMS(CUpti_PmSampling_GetCounterAvailability_Params,
                                             .deviceIndex = static_cast<std::size_t>(device),
                                             .counterAvailabilityImageSize = image.size(),
                                             .pCounterAvailabilityImage = image.data()))
            .counterAvailabilityImageSize;
    };
    image.resize(ask());
    ask();
    return image;
}

void check_counting(CUptiResult result, const char* action) {
    if (result == CUPTI_SUCCESS) return;
    const char* name = "an unknown error";
    cupti.cuptiGetResultString(result, &name);
    const auto [cause, text] = explain(result);
    throw Refusal(cause, std::string("CUPTI could not ") + action + " (" + name + "): " + text);
}

}  // namespace warpwave::cuda
