#include "services/command/inspection_listing.hpp"

#include "services/counting/probe.hpp"
#include "services/pc_sampling/source.hpp"

namespace warpwave::counters::command {
namespace {

void try_out(AgentId agent, const records::InspectionRequest& request) {
    if (std::optional<records::Sampling> wish = request.sampling) {
        wish->agent = agent;
        sampling::complete_plan(*wish);
    }
    if (!request.probes) return;
    if (request.probes->trace) prepare_probe(agent, Probe::thread_trace);
    if (request.probes->counts_instructions) prepare_probe(agent, Probe::instruction_counts);
}

}  // namespace

records::InspectionOffers inspection_offers(AgentId agent) {
    records::InspectionOffers offers{
        .has_thread_trace = offers_probe(agent, Probe::thread_trace),
        .has_instruction_counts = offers_probe(agent, Probe::instruction_counts)};
    try {
        for (const sampling::Configuration& offer : sampling::configurations_of(agent)) {
            offers.samplings.push_back({offer.method, offer.unit, offer.min_interval,
                                        offer.usual_interval, offer.max_interval,
                                        offer.needs_power_of_two});
        }
    } catch (const Refusal& refusal) {
        offers.sampling_refusal = refusal.what();
    }
    return offers;
}

std::optional<std::string> lasting_refusal(AgentId agent,
                                           const records::InspectionRequest& request) {
    using Cause = Refusal::Cause;
    try {
        try_out(agent, request);
    } catch (const Refusal& refusal) {
        const Cause cause = refusal.cause();
        if (cause != Cause::busy && cause != Cause::runtime_not_started && cause != Cause::failed) {
            return refusal.what();
        }
    }
    return std::nullopt;
}

}  // namespace warpwave::counters::command
