#include "backends/cuda/contexts.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/cupti.hpp"
#include "backends/cuda/driver.hpp"
#include "base/clock.hpp"
#include "base/error.hpp"

namespace warpwave::cuda {
namespace {

struct Context {
    AgentId agent{};
    CUevent mark = nullptr;  // follows all the work that the context had when it was last set
    CUstream own_stream = nullptr;
};

struct Contexts {
    std::mutex mutex;  // held while marks are used, so that no capture begins meanwhile
    std::map<CUcontext, Context> all;
};

Contexts& contexts() { return immortal<Contexts>(); }

std::atomic<int> captures_in_progress{0};

// Headers before CUDA 12.5 lack it.
void* context_recorder() {
    static void* const function = find_in_driver("cuCtxRecordEvent");
    return function;
}

void set_marks(AgentId agent) {
    const std::lock_guard lock(contexts().mutex);
    if (is_capturing()) return;
    for (auto& [handle, context] : contexts().all) {
        if (context.agent != agent) continue;
        const CurrentContext current(handle);
        if (context.mark == nullptr) {
            WARPWAVE_DRIVER(cuEventCreate, &context.mark, CU_EVENT_DISABLE_TIMING);
        }
        call_driver<CUresult(CUcontext, CUevent)>(context_recorder(), handle, context.mark);
    }
}

}  // namespace

// A context that has failed runs nothing any more.
bool has_reached_marks(AgentId agent) {
    const std::lock_guard lock(contexts().mutex);
    return !is_capturing() && std::ranges::none_of(contexts().all, [agent](const auto& entry) {
        const Context& context = entry.second;
        return context.agent == agent && context.mark != nullptr &&
               WARPWAVE_DRIVER(cuEventQuery, context.mark) == CUDA_ERROR_NOT_READY;
    });
}

bool wait_for(std::uint64_t timeout_ns, const std::function<bool()>& is_done) {
    constexpr std::uint64_t spinning_ns = 2 * ns_per_ms;
    constexpr std::uint64_t nap_ns = 20'000;
    const std::uint64_t start_ns = boottime_ns();
    while (!is_done()) {
        const std::uint64_t waited_ns = boottime_ns() - start_ns;
        if (waited_ns >= timeout_ns) return false;
        waited_ns < spinning_ns ? std::this_thread::yield() : sleep_ns(nap_ns);
    }
    return true;
}

AgentId follow_context(CUcontext context) {
    if (context == nullptr) return AgentId::none;
    const AgentId agent = agent_of(context);
    const std::lock_guard lock(contexts().mutex);
    contexts().all[context].agent = agent;
    return agent;
}

// Its event and stream go with it.
void forget_context(CUcontext context) {
    const std::lock_guard lock(contexts().mutex);
    contexts().all.erase(context);
}

bool is_followed(CUcontext context) {
    const std::lock_guard lock(contexts().mutex);
    return contexts().all.contains(context);
}

void require_idle_waits() {
    if (context_recorder() != nullptr) return;
    throw Error("that needs NVIDIA's driver for CUDA 12.5 or later");
}

// The old marks come first, so that new ones do not pile up behind a kernel that never ends.
bool await_idle(AgentId agent, std::uint64_t timeout_ns) {
    const std::uint64_t deadline_ns = boottime_ns() + timeout_ns;
    const auto await_marks = [&] {
        bool has_reached = false;
        wait_for(deadline_ns - std::min(deadline_ns, boottime_ns()),
                 [&] { return (has_reached = has_reached_marks(agent)) || is_capturing(); });
        return has_reached;
    };
    if (!await_marks()) return false;
    set_marks(agent);
    return await_marks();
}

void begin_capture() {
    const std::lock_guard lock(contexts().mutex);
    ++captures_in_progress;
}

void end_capture() { --captures_in_progress; }

bool is_capturing() { return captures_in_progress > 0; }

CUstream own_stream(CUcontext context) {
    const std::lock_guard lock(contexts().mutex);
    CUstream& stream = contexts().all[context].own_stream;
    if (stream != nullptr) return stream;
    check_driver(WARPWAVE_DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING),
                 "create a stream");
    std::uint32_t id = 0;
    if (cupti.cuptiGetStreamIdEx(context, stream, 0, &id) == CUPTI_SUCCESS) {
        decoder().add_own_stream(id);
    }
    return stream;
}

CurrentContext::CurrentContext(CUcontext context)
    : is_pushed_(WARPWAVE_DRIVER(cuCtxPushCurrent_v2, context) == CUDA_SUCCESS) {}

CurrentContext::~CurrentContext() {
    CUcontext popped = nullptr;
    if (is_pushed_) WARPWAVE_DRIVER(cuCtxPopCurrent_v2, &popped);
}

void check_driver(CUresult result, const char* action) {
    if (result == CUDA_SUCCESS) return;
    const char* name = nullptr;
    WARPWAVE_DRIVER(cuGetErrorName, result, &name);
    throw Error(std::string("CUDA could not ") + action + " (" +
                (name != nullptr ? name : "an unknown error") + ")");
}

}  // namespace warpwave::cuda
