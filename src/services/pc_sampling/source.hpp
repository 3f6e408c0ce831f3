#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "records/code.hpp"
#include "services/catalogue/refusal.hpp"

// How a back end samples an agent's program counters. Any thread may call these functions, also
// from inside a tool's callback, and with none of our locks held.
namespace warpwave::sampling {

using counters::Refusal;

class Session;

struct Configuration {
    records::SamplingMethod method{};
    records::SamplingUnit unit{};
    std::uint64_t min_interval = 0;
    std::uint64_t usual_interval = 0;
    std::uint64_t max_interval = 0;
    bool needs_power_of_two = false;
};

// A back end's side of a session. Never destroyed.
class Sampler {
  public:
    virtual ~Sampler() = default;

    // The session may have been started or stopped: see is_active(). Kernels that have a ticket are
    // sampled to their end in any case. It does not wait for the device.
    virtual void follow_session() = 0;

    // Delivers all that has been sampled and can be attributed. It does not wait for the device.
    virtual void flush() = 0;
};

// Never destroyed. Its functions throw a Refusal: `no_counters` if the agent cannot be sampled.
class Source {
  public:
    virtual ~Source() = default;

    // At least one, and the best first.
    virtual std::vector<Configuration> configurations() = 0;

    // The session's plan suits a configuration, and it is stopped. For a tool this comes inside
    // its initialize function, so perhaps before the runtime is up.
    virtual std::unique_ptr<Sampler> open(Session& session) = 0;
};

// Call it as the agent is defined. It asks nothing of the source yet, and the first one stays.
void add_source(AgentId agent, Source& source);

// These throw a Refusal. If the agent has a session, that has the only configuration.
std::vector<Configuration> configurations_of(AgentId agent);

// Fills in what is none or 0 from the best configuration that suits the rest, and checks all.
records::Sampling complete_plan(records::Sampling wish);

}  // namespace warpwave::sampling
