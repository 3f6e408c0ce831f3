#include "backends/opencl/backend.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>

#include "backends/opencl/queue.hpp"
#include "backends/opencl/simulator_calls.hpp"
#include "backends/opencl/stragglers.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::opencl {
namespace {

constexpr const char* loader_name = "libOpenCL.so.1";

std::vector<cl_platform_id> platforms() {
    cl_uint count = 0;
    if (next.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return {};
    std::vector<cl_platform_id> list(count);
    if (next.clGetPlatformIDs(count, list.data(), nullptr) != CL_SUCCESS) return {};
    return list;
}

// That of the newest platform.
std::uint64_t version() {
    std::uint64_t newest = 0;
    for (cl_platform_id platform : platforms()) {
        unsigned major = 0;
        unsigned minor = 0;
        const std::string text = query_text(next.clGetPlatformInfo, platform, CL_PLATFORM_VERSION);
        if (std::sscanf(text.c_str(), "OpenCL %u.%u", &major, &minor) != 2) continue;
        newest = std::max<std::uint64_t>(newest, 10'000 * major + 100 * minor);
    }
    return newest;
}

template <typename Function>
bool look_up(void* loader, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(loader, name));
    return function != nullptr;
}

// False if there is no OpenCL here. If the loader does not start the layer, `next` gets just the
// functions that describe devices.
bool start_loader() {
    if (layer_is_started) return true;
    if (runtime::must_not_start_opencl) return false;
    void* const loader = dlopen(loader_name, RTLD_NOW);
    decltype(next.clGetPlatformIDs) get_platforms = nullptr;
    if (loader == nullptr || !look_up(loader, "clGetPlatformIDs", get_platforms)) {
        dlerror();
        return false;
    }
    cl_uint count = 0;
    is_starting_loader = true;
    get_platforms(0, nullptr, &count);
    is_starting_loader = false;
    if (layer_is_started) return true;
    next.clGetPlatformIDs = get_platforms;
    return count > 0 && look_up(loader, "clGetPlatformInfo", next.clGetPlatformInfo) &&
           look_up(loader, "clGetDeviceIDs", next.clGetDeviceIDs) &&
           look_up(loader, "clGetDeviceInfo", next.clGetDeviceInfo);
}

class Backend final : public runtime::Backend {
  public:
    void define_agents() override {
        if (!start_loader()) return;
        for (cl_platform_id platform : platforms()) {
            cl_device_id first = nullptr;
            const cl_int status =
                next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr);
            if (status == CL_SUCCESS) device_of(first);
        }
    }

    // Every call passes through the layer, whoever listens.
    void follow_subscriptions() override {}

    void poll() override { collect_stragglers(Queue::Effort::opportunistic); }
    void collect() override { collect_stragglers(Queue::Effort::complete); }
    bool needs_this_thread() override {
        return runtime_needs_this_thread() || simulator_needs_this_thread();
    }
    void begin_exit() override { wait_at_exit(); }
    void await_work(bool is_at_exit) override { await_stragglers(is_at_exit); }
};

[[gnu::constructor]] void add_backend() {
    runtime::guarded([] { runtime::add_backend(runtime::Runtime::opencl, *new Backend); });
}

}  // namespace

// Tools start here and not with the layer, where the loader may hold a lock that their own calls
// would wait for.
void announce_runtime() {
    static constinit runtime::FirstUse first_use;
    if (first_use.is_over()) return;
    runtime_is_in_use = true;
    runtime::guarded([] {
        first_use.announce([] {
            return runtime::StartedRuntime{runtime::Runtime::opencl, version()};
        });
    });
}

}  // namespace warpwave::opencl
