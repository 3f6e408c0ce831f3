// What this library does as it is loaded, and when the program exits.
#include "roctracer/library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "base/thread.hpp"
#include "records/hooks.hpp"
#include "roctracer/boundary.hpp"
#include "roctracer/calls.hpp"
#include "roctracer/switches.hpp"
#include "roctracer/work.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/ticks.hpp"
#include "runtime/tools.hpp"

namespace warpwave::roctracer {
namespace {

// Only once, at the first chance: later, what a callback uses may have been destroyed.
void flush_at_exit() {
    static std::atomic<bool> is_done{false};
    if (is_done.exchange(true)) return;
    const NoCancellation no_cancellation;
    runtime::guarded([] {
        const std::vector<Pool*> pools = open_pools();
        if (!pools.empty()) collect_work_at_exit();
        for (Pool* pool : pools) pool->flush_at_exit();
    });
}

// exit() destroys the calling thread's objects before it runs any handler. On any other thread
// than the main one, they are also destroyed when just that thread ends.
void watch_main_thread() {
    struct FirstAtExit {
        ~FirstAtExit() { flush_at_exit(); }
    };
    if (gettid() != getpid()) return;
    static thread_local const FirstAtExit first_at_exit;
}

[[gnu::constructor]] void on_load() {
    runtime::initialize();
    runtime::guarded([] {
        runtime::measure_tick_rate();
        observe_calls();
        observe_work();
        prepare_switches([](activity_domain_t changed) {
            follow_call_settings(changed);
            follow_work_settings();
        });
        watch_main_thread();
        if (!records::add_amd_hooks(runtime::library_folder())) {
            runtime::warn("roctracer may see no calls: ROCPROFILER_REGISTER_LIBRARY is taken");
        }
    });
}

}  // namespace

void check_back_end(activity_domain_t domain) {
    if (domain == ACTIVITY_DOMAIN_ROCTX || domain == ACTIVITY_DOMAIN_EXT_API) return;
    static std::atomic<bool> is_loaded{false};
    if (!is_loaded) {
        const std::string path = runtime::library_folder() + "/" + records::amd_module;
        if (dlopen(path.c_str(), RTLD_NOW) == nullptr) {
            throw Failure(ROCTRACER_STATUS_ERROR,
                          std::string("the AMD back end cannot be loaded: ") + dlerror());
        }
        is_loaded = true;
    }
    if (domain == ACTIVITY_DOMAIN_HIP_API) return;
    for (runtime::Backend* backend : runtime::backends()) backend->follow_subscriptions();
}

void arrange_flush_at_exit() {
    [[maybe_unused]] static const int is_arranged = std::atexit(flush_at_exit);
    watch_main_thread();
}

}  // namespace warpwave::roctracer
