#include "runtime/code_objects.hpp"
#include "runtime/definitions.hpp"
#include "runtime/retirement.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "runtime/watch.hpp"
#include "sdk/life_cycle.hpp"
#include "sdk/threads.hpp"
#include "sdk/tool_context.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::sdk {
namespace {

std::atomic<Progress> progress{Progress::not_begun};
std::atomic<int> finalize_functions_running{0};
std::atomic<int> threads_at_work{0};
thread_local int depth_on_this_thread = 0;

// Lets the exit wait for a finalization that another thread has begun.
struct AtWork {
    AtWork() {
        if (depth_on_this_thread++ == 0) ++threads_at_work;
    }
    AtWork(const AtWork&) = delete;
    AtWork& operator=(const AtWork&) = delete;
    ~AtWork() {
        if (--depth_on_this_thread == 0) --threads_at_work;
    }
};

// Stops their contexts, and gives them all that they are owed.
void settle_up(const std::vector<Client*>& leaving, bool is_at_exit) {
    std::vector<ToolContext*> stopped;
    for (const Client* client : leaving) {
        for (ToolContext* context : contexts_of(*client)) {
            context->stop();
            stopped.push_back(context);
        }
    }
    leave_completions_to_another_thread();
    for (runtime::Backend* backend : runtime::backends()) backend->await_work(is_at_exit);
    sampling::Session::flush_all();
    catch_up_with_completions();
    for (ToolContext* context : stopped) context->counting().hand_over_traces();
    const std::vector<runtime::Observer*> observers(stopped.begin(), stopped.end());
    runtime::report_remaining_unloads(observers);
    // Calls still in progress get no record from here on, so none follows its id's retirement.
    for (Client* client : leaving) client->callbacks.close();
    for (runtime::Observer* observer : observers) runtime::retire_remaining(*observer);
}

void call_finalize(Client& client) {
    catch_up_with_deliveries();
    if (client.functions.finalize != nullptr) {
        ++finalize_functions_running;
        call_tool([&] { client.functions.finalize(client.functions.tool_data); });
        --finalize_functions_running;
    }
    client.deliveries.close();
}

void finalize_all(bool is_at_exit) {
    const AtWork at_work;
    Progress expected = Progress::not_begun;
    if (!progress.compare_exchange_strong(expected, Progress::in_progress)) return;
    std::vector<Client*> leaving;
    clients.for_each([&](Client& client) {
        if (!client.is_leaving.exchange(true)) leaving.push_back(&client);
    });
    if (!leaving.empty()) settle_up(leaving, is_at_exit);
    if (const std::size_t count = runtime::Watch::count(); count > 0) {
        runtime::warn("tools get no record of " + std::to_string(count) +
                      " submission(s) that had not finished when they were finalized");
    }
    for (Client* client : leaving) call_finalize(*client);
    stop_threads();
    progress = Progress::done;
}

}  // namespace

Progress finalization() { return progress; }

void finalize_client(rocprofiler_client_id_t id) {
    const NoCancellation no_cancellation;
    runtime::guarded([&] {
        Client* const client = clients.find(id.handle);
        if (client == nullptr) return;
        if (clients.last_handle() == 1) return finalize_all(false);
        const AtWork at_work;
        if (client->is_leaving.exchange(true)) return;
        settle_up({client}, false);
        call_finalize(*client);
    });
}

void finalize_at_exit() {
    const NoCancellation no_cancellation;
    runtime::guarded([] {
        runtime::wait_until([] { return threads_at_work <= (depth_on_this_thread > 0 ? 1 : 0); });
        finalize_all(true);
    });
}

void forget_finalization_in_child() { threads_at_work = depth_on_this_thread > 0 ? 1 : 0; }

extern "C" Status rocprofiler_is_finalized(int* status) {
    if (status == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    *status = number(finalize_functions_running > 0 ? Progress::in_progress : finalization());
    return ROCPROFILER_STATUS_SUCCESS;
}

}  // namespace warpwave::sdk
