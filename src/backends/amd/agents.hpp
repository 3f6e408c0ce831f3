#pragma once

#include <optional>

#include "backends/amd/hsa.hpp"

// Which of our agents HSA's handles stand for. All of HSA's CPU agents are the host.
namespace warpwave::amd {

AgentId agent_of(hsa_agent_t agent);

// Nothing for a GPU that is hidden from HSA.
std::optional<hsa_agent_t> hsa_agent_of(AgentId agent);

// Of a memory pool, or of the region that has the same handle.
AgentId agent_of_pool(std::uint64_t handle);

// HSA has shut down, and will have other handles if it starts again.
void forget_agents();

}  // namespace warpwave::amd
