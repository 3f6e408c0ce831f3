// Checks what is asked for against what an agent offers.
#include <algorithm>
#include <bit>

#include "runtime/definitions.hpp"
#include "services/pc_sampling/agents.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::sampling {
namespace {

using records::SamplingMethod;
using records::SamplingUnit;

std::string describe(SamplingMethod method, SamplingUnit unit) {
    std::string text = records::name_of(method);
    if (unit == SamplingUnit::none) return text;
    return text + (text.empty() ? "" : " ") + "by " + records::name_of(unit);
}

std::string describe_intervals(const Configuration& offer) {
    return std::string(offer.needs_power_of_two ? "a power of two " : "") + "from " +
           std::to_string(offer.min_interval) + " to " + std::to_string(offer.max_interval) + " " +
           (offer.unit == SamplingUnit::microseconds ? "microseconds"
                                                     : records::name_of(offer.unit));
}

bool has_method(const Configuration& offer, const records::Sampling& wish) {
    return (wish.method == SamplingMethod::none || wish.method == offer.method) &&
           (wish.unit == SamplingUnit::none || wish.unit == offer.unit);
}

bool has_interval(const Configuration& offer, std::uint64_t interval) {
    return interval >= offer.min_interval && interval <= offer.max_interval &&
           (!offer.needs_power_of_two || std::has_single_bit(interval));
}

}  // namespace

std::vector<Configuration> configurations_of(AgentId id) {
    SampledAgent& agent = require_agent(id);
    const Session* const session = agent.session;
    if (session == nullptr) return agent.source.configurations();
    const records::Sampling& plan = session->plan();
    return {{plan.method, plan.unit, plan.interval, plan.interval, plan.interval}};
}

records::Sampling complete_plan(records::Sampling wish) {
    const std::vector<Configuration> offers = configurations_of(wish.agent);
    for (const Configuration& offer : offers) {
        const std::uint64_t interval = wish.interval != 0 ? wish.interval : offer.usual_interval;
        if (!has_method(offer, wish) || !has_interval(offer, interval)) continue;
        return {wish.agent, offer.method, offer.unit, interval, wish.wants_dispatch_ids};
    }
    const std::string agent = runtime::name_of_agent(wish.agent);
    const auto nearest =
        std::ranges::find_if(offers, [&](const auto& offer) { return has_method(offer, wish); });
    if (nearest != offers.end()) {
        throw Refusal(Refusal::Cause::bad_interval,
                      agent + " cannot be sampled at an interval of " +
                          std::to_string(wish.interval) + ": it takes " +
                          describe_intervals(*nearest));
    }
    std::string known;
    for (const Configuration& offer : offers) {
        known += (known.empty() ? "" : ", or ") + describe(offer.method, offer.unit);
    }
    throw Refusal(Refusal::Cause::not_on_agent, agent + " has no PC sampling that is " +
                                                    describe(wish.method, wish.unit) +
                                                    ": it offers " + known);
}

}  // namespace warpwave::sampling
