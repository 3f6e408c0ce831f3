#include "services/pc_sampling/agents.hpp"

#include "runtime/definitions.hpp"

namespace warpwave::sampling {
namespace {

constinit std::atomic<SampledAgent*> newest{nullptr};

}  // namespace

void add_source(AgentId agent, Source& source) {
    if (find_agent(agent) != nullptr) return;
    auto* const added = new SampledAgent{agent, source, newest};
    while (!newest.compare_exchange_weak(added->next, added)) {
    }
}

SampledAgent* first_agent() { return newest; }

SampledAgent* find_agent(AgentId id) {
    SampledAgent* agent = newest;
    while (agent != nullptr && agent->id != id) agent = agent->next;
    return agent;
}

SampledAgent& require_agent(AgentId id) {
    if (SampledAgent* const agent = find_agent(id)) return *agent;
    throw Refusal(Refusal::Cause::no_counters,
                  runtime::name_of_agent(id) +
                      " has no PC sampling. That needs an NVIDIA GPU through CUDA, an AMD GPU with "
                      "ROCm 6.2 or later, or PoCL's CPU device");
}

}  // namespace warpwave::sampling
