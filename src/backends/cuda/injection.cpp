// The entry point that the CUDA driver calls, as it starts, in the library that
// CUDA_INJECTION64_PATH names.
#include <dlfcn.h>

#include <atomic>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/cupti.hpp"
#include "base/process.hpp"
#include "records/hooks.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

bool anything_is_wanted() {
    const records::Settings& settings = runtime::settings();
    return settings.cuda_calls || settings.kernels || settings.copies || settings.allocations;
}

void start() {
    if (!anything_is_wanted()) return;
    std::string consequence = "CUDA is not traced: ";
    try {
        load_cupti();
        start_callbacks();
        consequence = "CUDA kernels and copies are not traced: ";
        start_activity_buffers();
    } catch (const Error& error) {
        runtime::warn(consequence + error.what());
    }
}

void start_other_injection() {
    const std::string path = environment_variable(records::other_cuda_injection_variable);
    if (path.empty()) return;
    void* library = dlopen(path.c_str(), RTLD_NOW);
    void* entry = library != nullptr ? dlsym(library, "InitializeInjection") : nullptr;
    if (entry == nullptr) {
        return runtime::warn(std::string("cannot start CUDA_INJECTION64_PATH: ") + dlerror());
    }
    reinterpret_cast<int (*)()>(entry)();
}

}  // namespace
}  // namespace warpwave::cuda

extern "C" int InitializeInjection() {
    using namespace warpwave;
    static std::atomic<bool> started{false};
    if (started.exchange(true)) return 1;
    runtime::initialize();
    runtime::guarded(cuda::start);
    runtime::guarded(cuda::start_other_injection);
    return 1;
}
