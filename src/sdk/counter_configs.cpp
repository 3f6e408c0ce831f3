#include "sdk/counter_configs.hpp"

#include <pthread.h>
#include <rocprofiler-sdk/experimental/spm.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <span>

#include "base/immortal.hpp"
#include "runtime/definitions.hpp"
#include "sdk/refusals.hpp"

namespace warpwave::sdk {
namespace {

using counters::Refusal;
using counters::Use;
using Cause = Refusal::Cause;

struct Configs {
    Configs() {
        pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
    }

    static constinit inline std::mutex mutex;
    std::map<std::uint64_t, ToolConfig> by_handle;
    std::uint64_t last_handle = 0;
};

Configs& configs() { return immortal<Configs>(); }

rocprofiler_counter_config_id_t add_config(ToolConfig config) {
    Configs& all = configs();
    const std::lock_guard lock(Configs::mutex);
    all.by_handle.emplace(++all.last_handle, std::move(config));
    return {all.last_handle};
}

bool remove_config(rocprofiler_counter_config_id_t id) {
    Configs& all = configs();
    const std::lock_guard lock(Configs::mutex);
    return all.by_handle.erase(id.handle) > 0;
}

std::shared_ptr<const counters::Config> make_config(AgentId agent,
                                                    std::span<const rocprofiler_counter_id_t> ids,
                                                    rocprofiler_counter_config_id_t extended) {
    std::vector<const counters::Counter*> list;
    if (const auto earlier = find_config(extended).config) list = earlier->counters();
    for (const auto& [id] : ids) {
        if (list.emplace_back(counters::find_counter(id)) != nullptr) continue;
        throw Refusal(Cause::unknown_counter, "no counter has the id " + std::to_string(id));
    }
    return std::make_shared<const counters::Config>(agent, list);
}

// A config suits any context, and some counters exist only for a whole device.
void check_that_it_fits(const counters::Config& config) {
    try {
        counters::program_for(config.agent(), config.events(), Use::dispatch);
    } catch (const Refusal& refusal) {
        if (refusal.cause() != Cause::not_on_agent) throw;
        counters::program_for(config.agent(), config.events(), Use::device);
    }
}

counters::Intervals intervals_of(AgentId agent) {
    if (const auto intervals = counters::source_of(agent).stream_intervals()) return *intervals;
    throw Refusal(Cause::no_counters,
                  "agent " + std::to_string(number(agent)) +
                      " cannot stream counters; use dispatch or device counting there");
}

constexpr std::uint64_t ns_per_us = 1000;

// How many of the unit there are in a microsecond, or 0 if the agent has no such unit.
std::uint64_t rate_of(rocprofiler_spm_interval_unit_t unit, AgentId agent) {
    if (unit == ROCPROFILER_SPM_INTERVAL_UNIT_NANOSECONDS) return ns_per_us;
    if (unit != ROCPROFILER_SPM_INTERVAL_UNIT_SCLK_CYCLES) return 0;
    return runtime::defined_agents().at(node_of(agent)).clock_mhz;
}

std::uint64_t convert(std::uint64_t length, std::uint64_t from_rate, std::uint64_t to_rate) {
    constexpr std::uint64_t beyond_any_interval = std::uint64_t{1} << 48;
    return (std::min(length, beyond_any_interval) * to_rate + from_rate / 2) / from_rate;
}

std::uint64_t interval_ns(AgentId agent, const rocprofiler_spm_parameters_t* parameters) {
    if (parameters == nullptr) return intervals_of(agent).usual_ns;
    const std::uint64_t rate = rate_of(parameters->unit, agent);
    if (rate == 0) throw Refusal(Cause::bad_interval, "the agent has no such unit for an interval");
    return checked_interval_ns(agent, convert(parameters->interval, rate, ns_per_us));
}

}  // namespace

ToolConfig find_config(rocprofiler_counter_config_id_t id) {
    const Configs& all = configs();
    const std::lock_guard lock(Configs::mutex);
    const auto found = all.by_handle.find(id.handle);
    return found != all.by_handle.end() ? found->second : ToolConfig{};
}

AgentId known_agent(rocprofiler_agent_id_t id) {
    if (id.handle - 1 < runtime::defined_agents().size()) return static_cast<AgentId>(id.handle);
    throw Refusal(Cause::unknown_agent, "no agent has the id " + std::to_string(id.handle));
}

std::uint64_t checked_interval_ns(AgentId agent, std::uint64_t interval_ns) {
    const auto [shortest_ns, usual_ns, longest_ns] = intervals_of(agent);
    if (interval_ns >= shortest_ns && interval_ns <= longest_ns) return interval_ns;
    throw Refusal(Cause::bad_interval,
                  "agent " + std::to_string(number(agent)) + " streams counters at intervals of " +
                      std::to_string(shortest_ns) + " to " + std::to_string(longest_ns) + " ns");
}

extern "C" Status rocprofiler_create_counter_config(rocprofiler_agent_id_t agent_id,
                                                    rocprofiler_counter_id_t* counters_list,
                                                    size_t counters_count,
                                                    rocprofiler_counter_config_id_t* config_id) {
    return counting_entry([&] {
        if (config_id == nullptr || (counters_list == nullptr && counters_count > 0)) {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
        auto config =
            make_config(known_agent(agent_id), {counters_list, counters_count}, *config_id);
        check_that_it_fits(*config);
        *config_id = add_config({std::move(config)});
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

extern "C" Status rocprofiler_destroy_counter_config(rocprofiler_counter_config_id_t config_id) {
    return entry([&] {
        remove_config(config_id);
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

extern "C" Status rocprofiler_spm_create_counter_config(
    rocprofiler_agent_id_t agent_id, rocprofiler_counter_id_t* counters_list, size_t counters_count,
    const rocprofiler_spm_parameters_t* parameters, rocprofiler_counter_config_id_t* config_id) {
    return counting_entry([&] {
        if (config_id == nullptr || (counters_list == nullptr && counters_count > 0)) {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
        const AgentId agent = known_agent(agent_id);
        const std::uint64_t length_ns = interval_ns(agent, parameters);
        auto config = make_config(agent, {counters_list, counters_count}, *config_id);
        counters::program_for(agent, config->events(), Use::stream);
        *config_id = add_config({std::move(config), length_ns});
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

extern "C" Status rocprofiler_spm_destroy_counter_config(
    rocprofiler_counter_config_id_t config_id) {
    return entry([&] {
        return remove_config(config_id) ? ROCPROFILER_STATUS_SUCCESS
                                        : ROCPROFILER_STATUS_ERROR_PROFILE_NOT_FOUND;
    });
}

extern "C" Status rocprofiler_spm_query_agent_configurations(
    rocprofiler_agent_id_t agent_id, rocprofiler_spm_available_configurations_cb_t cb,
    void* user_data) {
    return counting_entry([&] {
        if (cb == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        const AgentId agent = known_agent(agent_id);
        const counters::Intervals intervals = intervals_of(agent);
        std::vector<rocprofiler_spm_configuration_t> list;
        for (const auto unit : {ROCPROFILER_SPM_INTERVAL_UNIT_SCLK_CYCLES,
                                ROCPROFILER_SPM_INTERVAL_UNIT_NANOSECONDS}) {
            const std::uint64_t rate = rate_of(unit, agent);
            if (rate == 0) continue;
            list.push_back({sizeof list[0], unit, convert(intervals.shortest_ns, ns_per_us, rate),
                            convert(intervals.usual_ns, ns_per_us, rate),
                            convert(intervals.longest_ns, ns_per_us, rate)});
        }
        return cb(list.data(), list.size(), user_data);
    });
}

extern "C" Status rocprofiler_spm_iterate_agent_supported_counters(
    rocprofiler_agent_id_t agent_id, rocprofiler_available_counters_cb_t cb, void* user_data) {
    return counting_entry([&] {
        if (cb == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        const AgentId agent = known_agent(agent_id);
        intervals_of(agent);
        std::vector<rocprofiler_counter_id_t> ids;
        for (const counters::Counter* counter : counters::counters_of(agent, Use::stream)) {
            if (!counter->is_constant) ids.push_back({counter->id});
        }
        return cb(agent_id, ids.data(), ids.size(), user_data);
    });
}

}  // namespace warpwave::sdk
