#include "sdk/exit.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "sdk/life_cycle.hpp"

namespace warpwave::sdk {
namespace {

std::atomic<bool> has_tool_from_before_main{false};

// exit() destroys the calling thread's objects before it runs any handler.
struct FirstAtExit {
    ~FirstAtExit() {
        runtime::guarded([] {
            for (runtime::Backend* backend : runtime::backends()) backend->begin_exit();
        });
        // A handler from before main runs only after the tool's static objects are destroyed.
        if (has_tool_from_before_main) std::atexit(finalize_at_exit);
    }
};

// The dynamic linker runs libraries' constructors straight from its entry point.
bool is_before_main() {
    std::array<void*, 256> frames{};
    const int count = backtrace(frames.data(), frames.size());
    for (void* frame : std::span(frames).first(count).last(std::min(count, 2))) {
        Dl_info place{};
        if (dladdr(frame, &place) == 0) continue;
        if (reinterpret_cast<std::uintptr_t>(place.dli_fbase) == getauxval(AT_BASE)) return true;
    }
    return false;
}

}  // namespace

// On any other thread the destructor would also run when just that thread ends.
void watch_main_thread() {
    if (gettid() != getpid()) return;
    static thread_local const FirstAtExit first_at_exit;
}

// Only now, so that finalize runs before the objects that initialize made are destroyed.
void arrange_finalization_at_exit() {
    std::atexit(finalize_at_exit);
    if (is_before_main()) has_tool_from_before_main = true;
}

}  // namespace warpwave::sdk
