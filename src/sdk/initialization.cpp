#include <rocprofiler-sdk/rocprofiler.h>

#include <algorithm>
#include <iterator>

#include "base/process.hpp"
#include "runtime/code_objects.hpp"
#include "runtime/runtime.hpp"
#include "runtime/ticks.hpp"
#include "runtime/tools.hpp"
#include "sdk/discovery.hpp"
#include "sdk/exit.hpp"
#include "sdk/life_cycle.hpp"
#include "sdk/threads.hpp"
#include "sdk/tool_context.hpp"

namespace warpwave::sdk {
namespace {

std::atomic<Progress> progress{Progress::not_begun};
std::atomic<Client*> current_client{nullptr};
thread_local bool thread_is_initializing = false;

// One thread initializes tools, and others wait for it. The wait is bounded, because the tool may
// itself be waiting for a runtime that the other thread is starting.
class Turn {
  public:
    Turn() {
        is_mine_ =
            !thread_is_initializing && runtime::wait_until([] { return !is_taken.exchange(true); });
        if (is_mine_) thread_is_initializing = true;
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
        if (is_mine_) is_taken = thread_is_initializing = false;
    }

    bool is_mine() const { return is_mine_; }

    static inline std::atomic<bool> is_taken{false};

  private:
    bool is_mine_;
};

bool is_client(rocprofiler_configure_func_t function) {
    bool is_known = false;
    clients.for_each([&](const Client& client) { is_known |= client.configure == function; });
    return is_known;
}

void configure(Client& client) {
    const rocprofiler_tool_configure_result_t* result = nullptr;
    call_tool([&] {
        result = client.configure(ROCPROFILER_VERSION, ROCPROFILER_VERSION_STRING,
                                  client.id.handle - 1, &client.id);
    });
    if (result != nullptr) {
        client.functions = *result;
        return;
    }
    client.is_leaving = true;
    for (ToolContext* context : contexts_of(client)) context->stop();
    client.callbacks.close();
    client.deliveries.close();
}

void initialize(Client& client) {
    if (client.functions.initialize == nullptr || client.is_leaving) return;
    call_tool(
        [&client] { client.functions.initialize(finalize_client, client.functions.tool_data); });
}

// A tool that came late still needs the names of the kernels that it will see.
void tell_of_the_past(const std::vector<Client*>& newcomers) {
    for (runtime::Backend* backend : runtime::backends()) backend->follow_subscriptions();
    runtime::repeat_announcements();
    for (const Client* client : newcomers) {
        for (ToolContext* context : contexts_of(*client)) {
            if (context->hears_code_objects()) runtime::report_earlier_loads(*context);
        }
    }
}

void add_clients(std::vector<rocprofiler_configure_func_t> functions) {
    std::ranges::copy(discover_tools(), std::back_inserter(functions));
    std::vector<Client*> newcomers;
    for (const auto function : functions) {
        if (is_client(function)) continue;
        keep_loaded(reinterpret_cast<const void*>(function));
        newcomers.push_back(&clients.add(function));
    }
    if (newcomers.empty()) return;

    runtime::measure_tick_rate();
    runtime::load_backends();
    progress = Progress::in_progress;
    for (const auto step : {configure, initialize}) {
        for (Client* client : newcomers) {
            current_client = client;
            step(*client);
        }
    }
    current_client = nullptr;
    progress = Progress::done;

    arrange_finalization_at_exit();
    if (std::ranges::all_of(newcomers, [](auto* client) { return client->is_leaving.load(); }))
        return;
    start_standard_threads();
    tell_of_the_past(newcomers);
}

}  // namespace

Progress initialization() { return progress; }

Client* client_being_set_up() { return current_client; }

void start_tools() {
    const NoCancellation no_cancellation;
    const Turn turn;
    if (turn.is_mine() && progress == Progress::not_begun) add_clients({});
}

void forget_initialization_in_child() { Turn::is_taken = thread_is_initializing; }

extern "C" Status rocprofiler_force_configure(rocprofiler_configure_func_t configure_func) {
    return entry([&] {
        if (configure_func == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        const Turn turn;
        if (!turn.is_mine() || is_client(configure_func)) {
            return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        }
        if (finalization() != Progress::not_begun) return ROCPROFILER_STATUS_ERROR_FINALIZED;
        add_clients({configure_func});
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

extern "C" Status rocprofiler_is_initialized(int* status) {
    if (status == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    *status = number(initialization());
    return ROCPROFILER_STATUS_SUCCESS;
}

}  // namespace warpwave::sdk
