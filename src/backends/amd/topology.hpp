#pragma once

#include <cstdint>

#include "base/ids.hpp"

// Makes agents of the nodes of AMD's kernel driver. All CPU nodes together are the host.
namespace warpwave::amd {

// Once, in the driver's order, hidden GPUs included. Starts no runtime, and does nothing on a
// machine without the driver.
void define_topology_agents();

// Takes HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, which counts only the nodes that this process may use.
// Gives none for a node that is unknown. A node that is both a CPU and a GPU gives the GPU.
AgentId agent_of_node(std::uint32_t kfd_node);

}  // namespace warpwave::amd
