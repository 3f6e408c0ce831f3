#include "sdk/threads.hpp"

#include <rocprofiler-sdk/internal_threading.h>

#include "base/immortal.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "runtime/watch.hpp"
#include "sdk/buffer.hpp"
#include "sdk/life_cycle.hpp"

namespace warpwave::sdk {
namespace {

struct CallbackThread {
    explicit CallbackThread(std::uint64_t id = 0) : handle(id) {}

    std::uint64_t handle;
    Worker worker{"warpwave-buffer"};
};
constinit HandleList<CallbackThread> created_threads;

struct StandardThreads {
    CallbackThread callbacks;
    Worker completions{"warpwave-done"};
    Worker polling{"warpwave-poll"};
    std::atomic<bool> is_polling{false};
};

StandardThreads& standard() { return immortal<StandardThreads>(); }

struct Notice {
    Notice(std::uint64_t /*handle*/, rocprofiler_internal_thread_library_cb_t first,
           rocprofiler_internal_thread_library_cb_t second, void* tool_data, Client* owner)
        : before(first), after(second), data(tool_data), client(owner) {}

    void call(rocprofiler_internal_thread_library_cb_t function) const {
        if (function == nullptr || (client != nullptr && !client->deliveries.is_open())) return;
        call_tool([&] { function(ROCPROFILER_LIBRARY, data); });
    }

    rocprofiler_internal_thread_library_cb_t before;
    rocprofiler_internal_thread_library_cb_t after;
    void* data;
    Client* client;  // if known
};
constinit HandleList<Notice> notices;

void for_each_callback_thread(const auto& act) {
    act(standard().callbacks.worker);
    created_threads.for_each([&](CallbackThread& thread) { act(thread.worker); });
}

void for_each_thread(const auto& act) {
    act(standard().polling);
    act(standard().completions);
    for_each_callback_thread(act);
}

std::uint64_t patience_ns() {
    return is_callback_thread() ? patience_of_callback_threads_ns : runtime::stall_ns();
}

constexpr std::uint64_t longest_backlog = 16'384;

// A tool that is stuck holds the program up once, and not again until it has caught up.
void limit_backlog(std::uint64_t limit) {
    static std::atomic<bool> has_given_up{false};
    Worker& completions = standard().completions;
    const std::uint64_t backlog = completions.backlog();
    if (backlog <= longest_backlog / 2 && has_given_up) has_given_up = false;
    if (backlog <= limit || has_given_up || Worker::current() != nullptr) return;
    const NoCancellation no_cancellation;
    has_given_up = !completions.catch_up(patience_ns(), longest_backlog / 2);
}

bool needs_polling() {
    return runtime::Watch::count() > 0 && finalization() == Progress::not_begun;
}

void poll() {
    // Work may be submitted between the last look and the end of the task.
    do {
        for (sleep_ns(ns_per_ms); needs_polling(); sleep_ns(ns_per_ms)) {
            for (runtime::Backend* backend : runtime::backends()) backend->poll();
        }
        standard().is_polling = false;
    } while (needs_polling() && !standard().is_polling.exchange(true));
}

}  // namespace

Worker& default_callback_thread() { return standard().callbacks.worker; }

bool is_callback_thread() {
    const Worker* const worker = Worker::current();
    return worker != nullptr && worker != &standard().completions && worker != &standard().polling;
}

bool is_completion_thread() { return Worker::current() == &standard().completions; }

void expect_completion() {
    auto& [callbacks, completions, polling, is_polling] = standard();
    completions.start();
    if (!is_polling && !is_polling.exchange(true)) polling.post(poll);
    limit_backlog(longest_backlog);
}

void keep_pace_with_completions() { limit_backlog(longest_backlog * 3 / 4); }

void post_completion(std::function<void()> task) { standard().completions.post(std::move(task)); }

bool catch_up_with_completions() { return standard().completions.catch_up(patience_ns()); }

void leave_completions_to_another_thread() { standard().completions.step_aside(); }

void catch_up_with_deliveries() {
    for_each_callback_thread([](Worker& worker) { worker.catch_up(patience_ns()); });
}

void start_standard_threads() { default_callback_thread().start(); }

void stop_threads() {
    for_each_thread([](Worker& worker) { worker.stop(patience_ns()); });
}

void forget_threads_in_child() {
    for_each_thread([](Worker& worker) { worker.forget_thread_in_child(); });
    standard().is_polling = false;
}

void notify_before_new_thread() noexcept {
    notices.for_each([](const Notice& notice) { notice.call(notice.before); });
}

void notify_after_new_thread() noexcept {
    notices.for_each([](const Notice& notice) { notice.call(notice.after); });
}

extern "C" Status rocprofiler_at_internal_thread_create(
    rocprofiler_internal_thread_library_cb_t precreate,
    rocprofiler_internal_thread_library_cb_t postcreate, int libs, void* data) {
    return entry([&] {
        if (libs == 0 || (libs & ROCPROFILER_LIBRARY) != 0) {
            notices.add(precreate, postcreate, data, client_being_set_up());
        }
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

extern "C" Status rocprofiler_create_callback_thread(rocprofiler_callback_thread_t* cb_thread_id) {
    return entry([&] {
        if (initialization() == Progress::done)
            return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        if (cb_thread_id == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        CallbackThread& thread = created_threads.add();
        thread.worker.start();
        cb_thread_id->handle = thread.handle;
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

extern "C" Status rocprofiler_assign_callback_thread(rocprofiler_buffer_id_t buffer_id,
                                                     rocprofiler_callback_thread_t cb_thread_id) {
    return entry([&] {
        if (initialization() == Progress::done)
            return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        CallbackThread* const thread = cb_thread_id.handle == 0
                                           ? &standard().callbacks
                                           : created_threads.find(cb_thread_id.handle);
        if (thread == nullptr) return ROCPROFILER_STATUS_ERROR_THREAD_NOT_FOUND;
        Buffer* const buffer = find_buffer(buffer_id);
        if (buffer == nullptr) return ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND;
        buffer->assign(thread->worker);
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

}  // namespace warpwave::sdk
