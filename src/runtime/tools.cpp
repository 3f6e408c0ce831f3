#include "runtime/tools.hpp"

#include <dlfcn.h>

#include <atomic>
#include <map>

#include "base/process.hpp"
#include "base/thread.hpp"
#include "records/hooks.hpp"
#include "runtime/definitions.hpp"
#include "runtime/live_control.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::runtime {
namespace {

constexpr std::array backend_order{Runtime::cuda, Runtime::hsa, Runtime::opencl, Runtime::openmp};

// Guarded by the registry's mutex.
struct Runtimes {
    std::map<Runtime, Backend*> backends;
    std::vector<StartedRuntime> started;
};

Runtimes& runtimes() { return immortal<Runtimes>(); }

std::atomic<ToolHost*> tool_host{nullptr};

bool seems_to_have_tools() {
    return !environment_variable(records::tool_libraries_variable).empty() ||
           dlsym(RTLD_DEFAULT, "rocprofiler_configure") != nullptr;
}

void tell_observers(const StartedRuntime& started) {
    if (ToolHost* host = tool_host) host->on_runtime(started);
    if (const Audience* audience = audience_of(Topic::runtime_starts)) {
        for (Observer* observer : audience->observers) observer->on_runtime(started);
    }
}

}  // namespace

constinit std::atomic<bool> must_not_start_opencl{false};

void add_backend(Runtime runtime, Backend& backend) {
    const std::lock_guard lock(registry().mutex);
    runtimes().backends[runtime] = &backend;
}

std::vector<Backend*> backends() {
    const std::lock_guard lock(registry().mutex);
    std::vector<Backend*> list;
    for (const Runtime runtime : backend_order) {
        const auto found = runtimes().backends.find(runtime);
        if (found != runtimes().backends.end()) list.push_back(found->second);
    }
    return list;
}

// Each adds itself as it is loaded. A build without a vendor's headers lacks that module.
void load_backends() {
    for (const char* module : {records::cuda_module, records::amd_module, records::opencl_module}) {
        if (dlopen((library_folder() + "/" + module).c_str(), RTLD_NOW) == nullptr) dlerror();
    }
}

void set_tool_host(ToolHost& host) {
    const std::lock_guard lock(registry().mutex);
    tool_host = &host;
    for (const records::Operation& operation : registry().operations) host.on_operation(operation);
}

void tell_tool_host(const records::Operation& operation) {
    if (ToolHost* host = tool_host) host->on_operation(operation);
}

bool expects_tools() {
    static std::atomic<bool> has_looked{false};
    if (tool_host != nullptr || has_looked) return tool_host != nullptr;
    // Global, so that it also serves a tool that was not linked against it.
    const std::string path = library_folder() + "/../" + records::tool_library;
    if (seems_to_have_tools() && dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr) {
        warn(std::string("tools are not started: ") + dlerror());
    }
    dlerror();
    has_looked = true;
    return tool_host != nullptr;
}

void start_tools() {
    if (expects_tools()) tool_host.load()->start_tools();
}

void announce(const StartedRuntime& started) {
    {
        const std::lock_guard lock(registry().mutex);
        std::erase_if(runtimes().started, [&](const StartedRuntime& earlier) {
            return earlier.runtime == started.runtime && earlier.instance < started.instance;
        });
        runtimes().started.push_back(started);
    }
    guarded(offer_attachment);
    tell_observers(started);
}

void repeat_announcements() {
    std::unique_lock lock(registry().mutex);
    const std::vector<StartedRuntime> all = runtimes().started;
    lock.unlock();
    for (const StartedRuntime& started : all) tell_observers(started);
}

void after_completions(std::function<void()> task) {
    if (ToolHost* host = tool_host) return host->after_completions(std::move(task));
    task();
}

void keep_pace_with_tools() {
    if (ToolHost* host = tool_host) host->keep_pace();
}

void start_thread(const char* name, std::function<void()> work) {
    struct Notices {
        ToolHost* host = tool_host;

        Notices() {
            if (host != nullptr) host->before_new_thread();
        }
        ~Notices() {
            if (host != nullptr) host->after_new_thread();
        }
    };
    const Notices notices;
    start_background_thread(name, std::move(work));
}

}  // namespace warpwave::runtime
