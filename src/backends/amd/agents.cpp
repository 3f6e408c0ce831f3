#include "backends/amd/agents.hpp"

#include <map>
#include <mutex>

#include "backends/amd/topology.hpp"
#include "base/immortal.hpp"

namespace warpwave::amd {
namespace {

// Agents and pools by their handles, which are addresses and so never clash.
struct Owners {
    std::mutex mutex;
    std::map<std::uint64_t, AgentId> ids;
};

hsa_status_t add_agent(hsa_agent_t agent, void* /*data*/) {
    // AMD's attributes are outside the range of HSA's enumeration.
    constexpr HsaFunction<hsa_status_t(hsa_agent_t, std::uint32_t, void*)> get_info{
        Family::hsa_core, ROCPROFILER_HSA_CORE_API_ID_hsa_agent_get_info};
    const auto type = query<std::uint32_t>(get_info, agent, HSA_AGENT_INFO_DEVICE);
    AgentId id = type == HSA_DEVICE_TYPE_CPU ? AgentId::host : AgentId::none;
    if (type == HSA_DEVICE_TYPE_GPU)
        id =
            agent_of_node(query<std::uint32_t>(get_info, agent, HSA_AMD_AGENT_INFO_DRIVER_NODE_ID));
    immortal<Owners>().ids[agent.handle] = id;
    const auto add_pool = [](hsa_amd_memory_pool_t pool, void* owner) {
        immortal<Owners>().ids.emplace(pool.handle, *static_cast<AgentId*>(owner));
        return HSA_STATUS_SUCCESS;
    };
    HSA_AMD(hsa_amd_agent_iterate_memory_pools)(agent, add_pool, &id);
    return HSA_STATUS_SUCCESS;
}

AgentId owner_of(std::uint64_t handle) {
    auto& [mutex, ids] = immortal<Owners>();
    const std::lock_guard lock(mutex);
    if (ids.empty()) HSA_CORE(hsa_iterate_agents)(add_agent, nullptr);
    const auto found = ids.find(handle);
    return found != ids.end() ? found->second : AgentId::none;
}

}  // namespace

AgentId agent_of(hsa_agent_t agent) { return owner_of(agent.handle); }

std::optional<hsa_agent_t> hsa_agent_of(AgentId agent) {
    struct Search {
        AgentId id;
        std::optional<hsa_agent_t> found;
    } search{agent};
    const auto compare = [](hsa_agent_t candidate, void* data) {
        auto& [id, found] = *static_cast<Search*>(data);
        if (agent_of(candidate) == id) found = candidate;
        return HSA_STATUS_SUCCESS;
    };
    HSA_CORE(hsa_iterate_agents)(compare, &search);
    return search.found;
}

AgentId agent_of_pool(std::uint64_t handle) { return owner_of(handle); }

void forget_agents() {
    auto& [mutex, ids] = immortal<Owners>();
    const std::lock_guard lock(mutex);
    ids.clear();
}

}  // namespace warpwave::amd
