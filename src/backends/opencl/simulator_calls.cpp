#include "backends/opencl/simulator_calls.hpp"

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <span>
#include <tuple>

#include "backends/opencl/simulator.hpp"
#include "backends/opencl/stragglers.hpp"
#include "base/clock.hpp"
#include "base/immortal.hpp"
#include "base/thread.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "services/counting/client.hpp"

namespace warpwave::opencl {
namespace {

// The commands of a queue wait, from some moment on, for a user event that has not been set.
struct Hold {
    QueueId queue;
    cl_event user_event;
    std::uint64_t since_ns;
};

using EventCallback = void (*)(cl_event, cl_int, void*);

struct Callback {
    EventCallback function;
    void* user_data;
    cl_event event = nullptr;
};

struct Calls {
    std::mutex mutex;
    std::condition_variable runner_has_ended;
    std::size_t calling_threads = 0;
    bool has_runner = false;
    bool is_running = false;  // the runner is, and calls must wait
    std::vector<Hold> holds;
    std::vector<Callback> due_callbacks;  // each with a reference to its event
};

Calls& calls() { return immortal<Calls>(); }

cl_icd_dispatch inner_hooks{};
constinit thread_local int call_depth = 0;
constinit thread_local bool is_runner = false;

std::vector<std::shared_ptr<Queue>> busy_simulated_queues() {
    auto queues = busy_queues();
    std::erase_if(queues, [](const auto& queue) { return !queue->is_simulated(); });
    return queues;
}

// Null for a user event, and for one of another runtime.
std::shared_ptr<Queue> simulated_queue_of(cl_event event) {
    if (event == nullptr) return nullptr;
    auto queue =
        find_queue(query<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
    return queue != nullptr && queue->is_simulated() ? queue : nullptr;
}

// Waiting for a command counts as waiting for all that its queue does by now.
void add_holds(cl_command_queue handle, std::span<const cl_event> wait_list) {
    const auto queue = find_queue(handle);
    if (queue == nullptr || !queue->is_simulated()) return;
    const std::lock_guard lock(calls().mutex);
    std::vector<Hold>& holds = calls().holds;
    const auto hold = [&](cl_event user_event) {
        const auto is_same = [&](const Hold& known) {
            return known.queue == queue->id() && known.user_event == user_event;
        };
        if (std::ranges::any_of(holds, is_same)) return;
        holds.push_back({queue->id(), user_event, boottime_ns()});
    };
    for (cl_event event : wait_list) {
        if (event == nullptr || status_of(event) <= CL_COMPLETE) continue;
        const auto other = simulated_queue_of(event);
        if (other == nullptr) hold(event);
        for (const Hold& known : std::vector(holds)) {
            if (other != nullptr && known.queue == other->id()) hold(known.user_event);
        }
    }
}

// In every call that takes a queue and a wait list, the list follows its length.
template <std::size_t index = 1, typename... Arguments>
void note_wait_list(const std::tuple<Arguments...>& arguments) {
    using Tuple = std::tuple<Arguments...>;
    if constexpr (index < sizeof...(Arguments)) {
        if constexpr (std::is_same_v<std::tuple_element_t<0, Tuple>, cl_command_queue> &&
                      std::is_same_v<std::tuple_element_t<index, Tuple>, const cl_event*>) {
            const cl_event* const events = std::get<index>(arguments);
            if (events == nullptr || !has_unset_user_events()) return;
            runtime::guarded([&] {
                add_holds(std::get<0>(arguments), {events, std::get<index - 1>(arguments)});
            });
        } else {
            note_wait_list<index + 1>(arguments);
        }
    }
}

// On a thread of the program, as Oclgrind would have: they may call it.
void call_due_callbacks() {
    std::unique_lock lock(calls().mutex);
    const std::vector<Callback> due = std::exchange(calls().due_callbacks, {});
    lock.unlock();
    for (const auto& [function, user_data, event] : due) {
        function(event, status_of(event), user_data);
        next.clReleaseEvent(event);
    }
}

// For the length of one of the program's calls.
class InCall {
  public:
    InCall() {
        if (call_depth++ > 0 || is_runner) return;
        {
            const NoCancellation no_cancellation;
            std::unique_lock lock(calls().mutex);
            calls().runner_has_ended.wait(lock, [] { return !calls().is_running; });
            ++calls().calling_threads;
        }
        attach_plugin();
    }
    InCall(const InCall&) = delete;
    InCall& operator=(const InCall&) = delete;

    ~InCall() {
        if (call_depth == 1 && !is_runner) {
            runtime::guarded([] { collect_simulated(Queue::Effort::after_wait); });
            call_due_callbacks();
            const std::lock_guard lock(calls().mutex);
            --calls().calling_threads;
        }
        --call_depth;
    }
};

template <auto entry, typename Result, typename... Arguments>
Result watched(Arguments... arguments) {
    const InCall in_call;
    note_wait_list(std::tuple(arguments...));
    if constexpr (std::is_same_v<Result, cl_context>) {
        cl_context context = (inner_hooks.*entry)(arguments...);
        note_new_context(context);
        return context;
    } else {
        return (inner_hooks.*entry)(arguments...);
    }
}

cl_int set_user_event_status(cl_event event, cl_int execution_status) {
    const InCall in_call;
    const cl_int status = inner_hooks.clSetUserEventStatus(event, execution_status);
    if (status != CL_SUCCESS) return status;
    const std::lock_guard lock(calls().mutex);
    std::erase_if(calls().holds, [event](const Hold& hold) { return hold.user_event == event; });
    return status;
}

void call_later(Callback callback, cl_event event) {
    runtime::guarded([&] {
        callback.event = event;
        const std::lock_guard lock(calls().mutex);
        calls().due_callbacks.push_back(callback);
        next.clRetainEvent(event);
    });
}

void call_unless_runner(cl_event event, cl_int status, void* data) {
    const std::unique_ptr<Callback> callback(static_cast<Callback*>(data));
    if (is_runner) return call_later(*callback, event);
    callback->function(event, status, callback->user_data);
}

// Oclgrind never calls a callback that is set after its command has run, and we may have run that
// sooner than the program expects.
cl_int set_event_callback(cl_event event, cl_int state, EventCallback function, void* user_data) {
    const InCall in_call;
    const auto pass_on = [&](EventCallback chosen, void* data) {
        return inner_hooks.clSetEventCallback(event, state, chosen, data);
    };
    const bool is_valid = function != nullptr && state >= CL_COMPLETE && state <= CL_SUBMITTED;
    if (!is_valid || simulated_queue_of(event) == nullptr) return pass_on(function, user_data);
    if (counters::Client::any_exists() && status_of(event) <= CL_COMPLETE) {
        call_later({function, user_data}, event);
        return CL_SUCCESS;
    }
    auto* const callback = new (std::nothrow) Callback{function, user_data};
    if (callback == nullptr) return CL_OUT_OF_HOST_MEMORY;
    const cl_int status = pass_on(call_unless_runner, callback);
    if (status != CL_SUCCESS) delete callback;
    return status;
}

// Oclgrind has the times of every command, whatever its queue's properties.
cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room, void* out,
                          size_t* size_out) {
    const InCall in_call;
    const cl_icd_dispatch& table = simulated_queue_of(event) != nullptr ? next : inner_hooks;
    return table.clGetEventProfilingInfo(event, name, room, out, size_out);
}

std::uint64_t held_since_ns(const Queue& queue) {
    std::uint64_t since_ns = std::numeric_limits<std::uint64_t>::max();
    const std::lock_guard lock(calls().mutex);
    for (const Hold& hold : calls().holds) {
        if (hold.queue == queue.id()) since_ns = std::min(since_ns, hold.since_ns);
    }
    return since_ns;
}

// The last command of the queue that can run, or null. Out of order, Oclgrind keeps to barriers
// only when it runs the whole queue.
cl_event last_free_command(Queue& queue) {
    const std::uint64_t since_ns = held_since_ns(queue);
    if (!queue.is_in_order() && since_ns != std::numeric_limits<std::uint64_t>::max()) {
        return nullptr;
    }
    cl_event last = nullptr;
    queue.any_command([&](const Command& command) {
        if (command.enqueued_ns >= since_ns) return true;
        last = command.event;
        return false;
    });
    return last;
}

void run_free_commands() {
    attach_plugin();
    for (const auto& queue : busy_simulated_queues()) {
        cl_event last = last_free_command(*queue);
        if (last == nullptr) continue;
        next.clRetainEvent(last);
        const OwnedEvent kept(last);
        if (queue->is_in_order()) {
            next.clWaitForEvents(1, &last);
        } else {
            queue->flush();
        }
    }
    collect_simulated(Queue::Effort::complete);
}

void be_runner() {
    std::unique_lock lock(calls().mutex);
    if (calls().calling_threads == 0) {
        calls().is_running = is_runner = true;
        lock.unlock();
        runtime::guarded(run_free_commands);
        lock.lock();
    }
    calls().is_running = calls().has_runner = false;
    calls().runner_has_ended.notify_all();
}

void watch_hooks() {
    calls();
    inner_hooks = hooks;
#define CORE(id, name, ...) \
    if (hooks.name != nullptr) hooks.name = watched<&cl_icd_dispatch::name>;
#define EXTENSION(id, name)
#include "backends/opencl/functions.inc"
    hooks.clSetUserEventStatus = set_user_event_status;
    hooks.clSetEventCallback = set_event_callback;
    hooks.clGetEventProfilingInfo = get_profiling_info;
}

}  // namespace

void watch_calls_for_simulator() {
    [[maybe_unused]] static const bool once = (watch_hooks(), true);
    note_new_simulated_queue();
}

bool thread_may_use_simulator() { return call_depth > 0 || is_runner; }

void collect_simulated(Queue::Effort effort) {
    for (const auto& queue : busy_simulated_queues()) queue->collect(effort);
}

void run_simulated_commands() {
    const auto can_go_on = [](const auto& queue) { return last_free_command(*queue) != nullptr; };
    if (std::ranges::none_of(busy_simulated_queues(), can_go_on)) return;
    {
        const std::lock_guard lock(calls().mutex);
        if (calls().calling_threads > 0 || std::exchange(calls().has_runner, true)) return;
    }
    try {
        runtime::start_thread("warpwave-sim", be_runner);
    } catch (const std::exception& error) {
        runtime::report_failure(error.what());
        const std::lock_guard lock(calls().mutex);
        calls().has_runner = false;
    }
}

bool simulator_needs_this_thread() {
    return thread_may_use_simulator() && simulated_command_count() > 0;
}

std::size_t simulated_command_count() {
    std::size_t count = 0;
    for (const auto& queue : busy_simulated_queues()) count += queue->command_count();
    return count;
}

void forget_simulator_calls_in_child() {
    if (inner_hooks.clFinish == nullptr) return;
    std::construct_at(&calls());
    calls().calling_threads = call_depth > 0 && !is_runner ? 1 : 0;
    forget_simulated_runs_in_child();
}

}  // namespace warpwave::opencl
