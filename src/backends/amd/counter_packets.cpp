#include "backends/amd/counter_packets.hpp"

#include <map>
#include <mutex>

#include "backends/amd/completions.hpp"
#include "base/immortal.hpp"

namespace warpwave::amd {
namespace {

using counters::Refusal;
using counters::Use;

struct Claims {
    struct Holders {
        Use use{};
        std::size_t count = 0;
    };

    std::mutex mutex;
    std::map<AgentId, Holders> by_agent;
};

Claims& claims() { return immortal<Claims>(); }

}  // namespace

CounterPackets::CounterPackets(hsa_agent_t agent, std::shared_ptr<const counters::Program> program)
    : program_(std::move(program)),
      commands_(setup().gpu->commands_for(setup().events, [this, agent](std::size_t size_bytes) {
          return buffers_.emplace_back(agent, size_bytes).data();
      })) {}

counters::Reading CounterPackets::reading() const {
    counters::Reading reading(program_->offsets.back());
    for (const auto& [word, place] : setup().terms) {
        reading.at(place) += static_cast<double>(commands_.output[word]);
    }
    return reading;
}

CounterClaim::CounterClaim(AgentId agent, Use use) : agent_(agent) {
    const WorkLock lock(claims().mutex);
    Claims::Holders& holders = claims().by_agent[agent];
    if (holders.count > 0 && holders.use == Use::device) {
        throw Refusal(Refusal::Cause::busy,
                      "the GPU's counters are counting the whole device; stop that first");
    }
    if (holders.count > 0 && use == Use::device) {
        throw Refusal(Refusal::Cause::busy,
                      "the GPU's counters are counting kernels; stop that first");
    }
    holders = {use, holders.count + 1};
}

CounterClaim::~CounterClaim() {
    const WorkLock lock(claims().mutex);
    std::size_t& count = claims().by_agent[agent_].count;
    if (count > 0) --count;  // a forked child has forgotten it
}

void forget_counter_claims_in_child() { std::construct_at(&claims()); }

}  // namespace warpwave::amd
