#include "services/counting/probe.hpp"

#include <map>

#include "base/immortal.hpp"
#include "runtime/definitions.hpp"
#include "runtime/registry.hpp"
#include "services/catalogue/source.hpp"
#include "services/pc_sampling/source.hpp"

namespace warpwave::counters {
namespace {

// Guarded by the registry's mutex, which is safe across a fork.
std::map<AgentId, Prober*>& probers() { return immortal<std::map<AgentId, Prober*>>(); }

Prober* prober_for(AgentId agent, Probe probe) {
    const std::lock_guard lock(runtime::registry().mutex);
    const auto found = probers().find(agent);
    return found != probers().end() && found->second->offers(probe) ? found->second : nullptr;
}

// One that is only kept from it for now still has it.
bool has(const auto& ask) {
    try {
        ask();
        return true;
    } catch (const Refusal& refusal) {
        return refusal.cause() != Refusal::Cause::no_counters &&
               refusal.cause() != Refusal::Cause::unknown_agent;
    }
}

std::string alternatives_on(AgentId agent) {
    std::string text;
    const auto add = [&](const char* name) {
        text += std::string(text.empty() ? "" : ", ") + name;
    };
    if (has([&] { sampling::configurations_of(agent); })) add("PC sampling (--pc-sampling)");
    if (offers_probe(agent, Probe::instruction_counts)) {
        add("exact instruction counts (--instruction-counts)");
    }
    if (has([&] { source_of(agent); })) add("counters (--pmc)");
    return text.empty() ? "only the times of kernels" : text;
}

}  // namespace

void add_prober(AgentId agent, Prober& prober) {
    const std::lock_guard lock(runtime::registry().mutex);
    probers().try_emplace(agent, &prober);
}

bool offers_probe(AgentId agent, Probe probe) { return prober_for(agent, probe) != nullptr; }

void prepare_probe(AgentId agent, Probe probe) {
    if (Prober* const prober = prober_for(agent, probe)) return prober->prepare(probe);
    const char* const lack = probe == Probe::thread_trace
                                 ? " has no thread trace, which needs the Oclgrind simulator"
                                 : " has no instruction counts, which need CUDA or Oclgrind";
    throw Refusal(Refusal::Cause::no_counters,
                  runtime::name_of_agent(agent) + lack + ". It offers " + alternatives_on(agent));
}

}  // namespace warpwave::counters
