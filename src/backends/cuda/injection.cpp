// The entry point that the CUDA driver calls, as it starts, in the library that
// CUDA_INJECTION64_PATH names.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <mutex>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/counting_device.hpp"
#include "backends/cuda/cupti.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/module_callback.hpp"
#include "backends/cuda/pc_sampler.hpp"
#include "backends/cuda/snapshot.hpp"
#include "base/process.hpp"
#include "records/hooks.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::cuda {
namespace {

std::atomic<bool> is_started{false};
std::atomic<bool> has_callbacks{false};

std::atomic<bool> is_at_rest{false};
std::atomic<pid_t> owner{0};  // a forked child must leave CUPTI alone

bool is_forked_child() { return owner != 0 && owner != getpid(); }

// Held while CUPTI is switched on or off, which may bring its callbacks and so a tool's calls.
std::recursive_mutex& switching() { return immortal<std::recursive_mutex>(); }

// The driver cannot be used until the injection has returned.
thread_local bool is_in_injection = false;

bool anything_is_wanted() {
    const records::Settings& settings = runtime::settings();
    return settings.traces(records::Api::cuda_runtime) || settings.kernels || settings.copies ||
           settings.allocations || runtime::expects_tools() || counters::Client::any_exists() ||
           settings.inspects_kernels;
}

bool has_listeners() {
    return runtime::recorder_may_start() || runtime::any_observer_exists() ||
           counters::Client::any_exists() || runtime::settings().inspects_kernels;
}

// The state changes before the question, so whoever starts meanwhile is sure to wake us.
bool try_to_rest() {
    is_at_rest = true;
    if (has_listeners()) return is_at_rest = false;
    report_unseen_memory();
    PcSampler::expect_unseen_work();
    rest_callbacks();
    return true;
}

// An enabled callback costs its call about 300 ns, so a paused run begins with next to none.
bool begins_at_rest() {
    return runtime::settings().awaits_start && !runtime::expects_tools() && try_to_rest();
}

void follow_subscriptions() {
    if (is_forked_child()) return;
    owner = getpid();
    const std::lock_guard lock(switching());
    std::string consequence = "CUDA is not traced: ";
    try {
        if (!is_started.exchange(true)) {
            load_cupti();
            start_callbacks();
            has_callbacks = true;
            if (begins_at_rest()) return enable_callbacks_for_rest();
        }
        if (!has_callbacks) return;
        enable_wanted_callbacks();
        consequence = "CUDA kernels and copies are not traced: ";
        enable_wanted_activity();
    } catch (const Error& error) {
        runtime::warn(consequence + error.what());
    }
    is_at_rest = false;
}

void start() {
    if (!anything_is_wanted()) return;
    is_in_injection = true;
    runtime::guarded(follow_subscriptions);
    // With no callback to come, this is the tools' only chance.
    if (!has_callbacks && own_call_depth == 0) runtime::start_tools();
    is_in_injection = false;
}

class Backend final : public runtime::Backend {
  public:
    void define_agents() override {
        add_named_chip();
        if (is_in_injection || add_devices()) return;
        if (dlopen(driver_library, RTLD_NOW) == nullptr) return (void)dlerror();
        if (WARPWAVE_DRIVER(cuInit, 0U) == CUDA_SUCCESS) add_devices();
    }

    std::string check_runtime() override {
        if (dlopen(driver_library, RTLD_NOW) == nullptr) return "CUDA: there is no NVIDIA driver";
        int version = 0;
        WARPWAVE_DRIVER(cuDriverGetVersion, &version);
        const std::string driver = "CUDA: the driver is for " + std::to_string(version / 1000) +
                                   "." + std::to_string(version % 1000 / 10);
        try {
            load_cupti();
            CUpti_SubscriberHandle subscriber = nullptr;
            const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
            check(cupti.cuptiSubscribe(&subscriber, ignore, nullptr), "subscribe");
        } catch (const Error& error) {
            throw Error(driver + ", but " + error.what());
        }
        return driver + ", and CUPTI is " +
               library_holding(reinterpret_cast<void*>(cupti.cuptiSubscribe));
    }

    // CUPTI can also join a driver that was initialized before we were loaded.
    void follow_subscriptions() override {
        const bool joins_late = !is_started && add_devices();
        if (joins_late) {
            report_unseen_memory();
            PcSampler::expect_unseen_work();
        }
        if (is_started || joins_late) cuda::follow_subscriptions();
        if (joins_late && has_callbacks) announce_runtime();
    }

    void rest() override {
        if (!has_callbacks || is_at_rest || is_forked_child()) return;
        const std::lock_guard lock(switching());
        if (try_to_rest()) disable_activity();
    }

    void wake() override {
        if (is_at_rest) cuda::follow_subscriptions();
    }

    // A thread of this module fetches the records.
    void poll() override {}

    // CUDA stays whole until our own exit handler.
    void begin_exit() override {}

    void collect() override {
        if (is_forked_child() || ModuleCallback::is_on_this_thread()) return;
        runtime::guarded(CountingDevice::collect_all);
        collect_activity();
    }

    void await_work(bool is_at_exit) override {
        if (!is_at_exit && ModuleCallback::is_on_this_thread()) return;
        runtime::guarded([&] { CountingDevice::await_all(is_at_exit); });
        runtime::guarded([&] { PcSampler::await_all(is_at_exit); });
        await_activity(is_at_exit);
    }
};

[[gnu::constructor]] void add_backend() {
    runtime::guarded([] { runtime::add_backend(runtime::Runtime::cuda, *new Backend); });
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

void announce_runtime() {
    static constinit runtime::FirstUse first_use;
    first_use.announce([] {
        int version = 0;  // 1000 * major + 10 * minor
        WARPWAVE_DRIVER(cuDriverGetVersion, &version);
        return runtime::StartedRuntime{runtime::Runtime::cuda,
                                       static_cast<std::uint64_t>(version) * 10};
    });
}

}  // namespace warpwave::cuda

extern "C" int InitializeInjection() {
    using namespace warpwave;
    const void* const caller = __builtin_return_address(0);
    runtime::initialize();
    runtime::guarded([caller] {
        // NVIDIA's OpenCL driver calls this too, and CUPTI has nothing to say of it.
        if (library_holding(caller).find("libnvidia-opencl") == std::string::npos) cuda::start();
    });
    runtime::guarded(cuda::start_other_injection);
    return 1;
}
