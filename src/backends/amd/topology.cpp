#include "backends/amd/topology.hpp"

#include <algorithm>

#include "backends/amd/counter_source.hpp"
#include "backends/amd/node_description.hpp"
#include "backends/amd/sampling_source.hpp"
#include "backends/amd/topology_files.hpp"
#include "backends/amd/visibility.hpp"
#include "base/error.hpp"
#include "base/immortal.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::amd {
namespace {

using Nodes = std::vector<NodeFiles>;
using AgentsByNode = std::map<std::uint32_t, AgentId>;  // by the numbers of the nodes' folders

// From 1, or 0 if it is absent.
std::uint32_t position_in(const std::vector<std::size_t>& devices, std::size_t gpu) {
    const auto found = std::ranges::find(devices, gpu);
    return found != devices.end() ? static_cast<std::uint32_t>(found - devices.begin() + 1) : 0;
}

// Each is defined without its links, which need the ids of the others.
std::map<AgentId, records::Agent> define_gpus(const Nodes& nodes, AgentsByNode& ids) {
    std::vector<std::uint64_t> unique_ids;
    for (const NodeFiles& node : nodes) {
        if (node.gpu_id == 0 || !node.is_usable) continue;
        unique_ids.push_back(node.properties.wide("unique_id"));
    }
    const VisibleGpus visible = find_visible_gpus(unique_ids);

    std::map<AgentId, records::Agent> gpus;
    std::uint32_t usable_nodes = 0;
    std::size_t usable_gpus = 0;
    for (const NodeFiles& node : nodes) {
        const std::uint32_t hsa_node = node.is_usable ? usable_nodes++ : 0;
        if (node.gpu_id == 0) continue;
        const std::size_t index = node.is_usable ? usable_gpus++ : unique_ids.size();
        if (node.is_damaged) continue;
        records::Agent gpu = describe_gpu(node);
        gpu.kfd->hsa_node = hsa_node;
        gpu.kfd->is_visible_to_hsa = position_in(visible.hsa, index) != 0;
        gpu.kfd->is_visible_to_hip = position_in(visible.hip, index) != 0;
        gpu.kfd->opencl_position = position_in(visible.opencl, index);
        gpu.id = ids[node.number] = runtime::define_agent(gpu);
        gpus[gpu.id] = gpu;
        add_counter_source(gpu);
        add_sampling_source(gpu);
    }
    return gpus;
}

void add_links(const NodeFiles& node, const AgentsByNode& ids, records::Agent& agent) {
    for (const Properties& link : node.links) {
        const auto to = ids.find(link["node_to"]);
        if (to == ids.end() || to->second == agent.id) continue;
        agent.kfd->links.push_back(describe_link(link, to->second));
    }
}

AgentsByNode define_agents(const Nodes& nodes) {
    AgentsByNode ids;
    std::map<AgentId, records::Agent> agents = define_gpus(nodes, ids);
    for (const NodeFiles& node : nodes) {
        if (node.gpu_id != 0 || node.is_damaged) continue;
        if (!agents.contains(AgentId::host)) {
            agents[AgentId::host] = runtime::defined_agents().front();
            agents[AgentId::host].kfd.emplace();
        }
        add_cpu(node, *agents[AgentId::host].kfd);
        ids[node.number] = AgentId::host;
    }
    for (const NodeFiles& node : nodes) {
        if (!node.is_damaged) add_links(node, ids, agents[ids.at(node.number)]);
    }
    for (const auto& [id, agent] : agents) runtime::redefine_agent(agent);
    return ids;
}

struct Topology {
    Topology() {
        const ErrnoGuard errno_guard;
        const Nodes nodes = read_topology();
        AgentsByNode ids = define_agents(nodes);
        for (const NodeFiles& node : nodes) {
            if (node.is_usable) usable_nodes.push_back(ids[node.number]);
        }
    }

    std::vector<AgentId> usable_nodes;  // as the runtime numbers them
};

}  // namespace

void define_topology_agents() { immortal<Topology>(); }

AgentId agent_of_node(std::uint32_t kfd_node) {
    const std::vector<AgentId>& agents = immortal<Topology>().usable_nodes;
    return kfd_node < agents.size() ? agents[kfd_node] : AgentId::none;
}

}  // namespace warpwave::amd
