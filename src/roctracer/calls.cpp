#include "roctracer/calls.hpp"

#include <pthread.h>
#include <roctracer/roctracer_ext.h>
#include <roctracer/roctracer_hip.h>
#include <roctracer/roctracer_roctx.h>
#include <unistd.h>

#include <bit>
#include <cstring>

#include "base/immortal.hpp"
#include "roctracer/boundary.hpp"
#include "roctracer/external_ids.hpp"
#include "roctracer/hsa_calls.hpp"
#include "roctracer/switches.hpp"
#include "runtime/context.hpp"
#include "runtime/quiet_observer.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::roctracer {
namespace {

using records::Api;
using runtime::ObservedCall;
using runtime::Topic;

constexpr std::array topics{
    runtime::topic_of(records::Api::hip_runtime), runtime::topic_of(records::Api::hip_compiler),
    runtime::topic_of(records::Api::hsa_core),    runtime::topic_of(records::Api::hsa_amd),
    runtime::topic_of(records::Api::hsa_image),   Topic::marker_core_calls};

std::uint32_t process_id = 0;

activity_domain_t domain_of(Api api) {
    if (api == Api::hip_runtime || api == Api::hip_compiler) return ACTIVITY_DOMAIN_HIP_API;
    return api == Api::marker_core ? ACTIVITY_DOMAIN_ROCTX : ACTIVITY_DOMAIN_HSA_API;
}

// The ids of ROCTX are the tool API's.
std::uint32_t op_of(Api api, std::uint32_t operation) {
    if (domain_of(api) == ACTIVITY_DOMAIN_HIP_API) return hip_id(api, operation);
    return api == Api::marker_core ? operation : hsa_id(api, operation);
}

bool is_wanted(const records::Operation& call) {
    const activity_domain_t domain = domain_of(call.api);
    const std::uint32_t op = op_of(call.api, call.id);
    if (domain != ACTIVITY_DOMAIN_HIP_API) return setting_of(domain, op) != nullptr;
    const bool wants_copies = setting_of(ACTIVITY_DOMAIN_HIP_OPS, HIP_OP_ID_COPY) != nullptr;
    return (op != 0 && setting_of(domain, op) != nullptr) ||
           (wants_copies && is_transfer(call.api, call.id));
}

void run_callback(const Setting& setting, const ObservedCall& call, activity_api_phase_t phase,
                  std::uint64_t& phase_data) {
    if (setting.callback == nullptr) return;
    const activity_domain_t domain = domain_of(call.api);
    const auto run = [&](const auto& data) {
        call_tool([&] {
            setting.callback(domain, op_of(call.api, call.operation), &data, setting.argument);
        });
    };
    runtime::guarded([&] {
        domain == ACTIVITY_DOMAIN_HIP_API ? run(HipData(call, phase, phase_data))
                                          : run(hsa_data(call, phase, phase_data));
    });
}

void add_record(Pool& pool, const ObservedCall& call, std::optional<std::uint64_t> external_id) {
    std::array<activity_record_t, 2> both{};
    auto& [external, record] = both;
    record.domain = domain_of(call.api);
    record.op = op_of(call.api, call.operation);
    record.correlation_id = external.correlation_id = number(call.origin.correlation);
    record.begin_ns = call.start_ns;
    record.end_ns = call.end_ns;
    record.process_id = process_id;
    record.thread_id = number(call.origin.thread);
    external.domain = ACTIVITY_DOMAIN_EXT_API;
    external.op = ACTIVITY_EXT_OP_EXTERN_ID;
    external.external_id = external_id.value_or(0);
    pool.add(std::span(both).last(external_id ? 2 : 1));
    // HSA's calls may be made under HIP's locks, which the pool's callback may need.
    if (open_hip_call.correlation == CorrelationId::none) pool.wait_for_room();
}

// At the end of the call, when a range has its id.
void report_marker(const ObservedCall& call) {
    const Entering entering(ACTIVITY_DOMAIN_ROCTX, call.operation);
    const Setting* const setting = entering.setting();
    if (setting == nullptr) return;
    roctx_api_data_t data{};
    if (call.operation == ROCTX_API_ID_roctxRangeStop) {
        std::memcpy(&data.args.id, call.arguments.bytes, sizeof data.args.id);
    } else if (call.operation != ROCTX_API_ID_roctxRangePop) {
        std::memcpy(&data.args.message, call.arguments.bytes, sizeof data.args.message);
    }
    if (call.operation == ROCTX_API_ID_roctxRangeStartA) data.args.id = call.result;
    call_tool([&] {
        setting->callback(ACTIVITY_DOMAIN_ROCTX, call.operation, &data, setting->argument);
    });
}

// A note's external id holds the call's setting, and its user data is the tool's phase data.
class CallObserver final : public runtime::QuietObserver {
  public:
    using QuietObserver::on_enter;
    using QuietObserver::on_exit;

    void on_enter(const ObservedCall& call, runtime::Note& note) noexcept override {
        const activity_domain_t domain = domain_of(call.api);
        if (domain == ACTIVITY_DOMAIN_ROCTX || is_in_tool) return;
        const Entering entering(domain, op_of(call.api, call.operation));
        if (const Setting* setting = entering.setting()) {
            note.external_id = std::bit_cast<std::uint64_t>(setting);
            run_callback(*setting, call, ACTIVITY_API_PHASE_ENTER, note.user_data);
        }
        if (domain == ACTIVITY_DOMAIN_HIP_API && open_hip_call.correlation == CorrelationId::none) {
            open_hip_call = {call.origin.correlation, transfer_of(call)};
        }
    }

    void on_exit(const ObservedCall& call, runtime::Note& note) noexcept override {
        if (call.api == Api::marker_core && !is_in_tool) return report_marker(call);
        if (open_hip_call.correlation == call.origin.correlation) open_hip_call = {};
        const auto* const setting = std::bit_cast<const Setting*>(note.external_id);
        if (setting == nullptr) return;
        // Read first, for a tool that pushes an id at the enter and pops it at the exit.
        const std::optional<std::uint64_t> external_id = innermost_external_id();
        run_callback(*setting, call, ACTIVITY_API_PHASE_EXIT, note.user_data);
        if (setting->pool == nullptr) return;
        runtime::guarded([&] { add_record(*setting->pool, call, external_id); });
    }
};

struct Listener {
    CallObserver observer;
    runtime::Context context{observer};
};

}  // namespace

constinit thread_local OpenHipCall open_hip_call{};

void observe_calls() {
    const auto read_process_id = [] { process_id = getpid(); };
    read_process_id();
    pthread_atfork(nullptr, nullptr, read_process_id);
    immortal<Listener>().context.start();
}

void follow_call_settings(activity_domain_t changed) {
    if (changed == ACTIVITY_DOMAIN_HIP_OPS) changed = ACTIVITY_DOMAIN_HIP_API;
    for (const Topic topic : topics) {
        if (domain_of(runtime::api_of(topic)) != changed) continue;
        immortal<Listener>().context.subscribe(topic, is_wanted);
    }
}

}  // namespace warpwave::roctracer
