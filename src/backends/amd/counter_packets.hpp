#pragma once

#include <list>
#include <memory>

#include "backends/amd/aqlprofile.hpp"
#include "backends/amd/host_buffer.hpp"
#include "services/catalogue/source.hpp"

namespace warpwave::amd {

struct CounterSetup final : counters::Setup {
    // A word of the output is added to a place in the reading.
    struct Term {
        std::size_t word;
        std::size_t place;
    };

    const aql::Gpu* gpu = nullptr;
    std::vector<aql::Event> events;
    std::vector<Term> terms;
};

// The packets that count a program's events, and the memory behind them. They can be used again
// once their reading has been taken.
class CounterPackets {
  public:
    // Throws an Error.
    CounterPackets(hsa_agent_t agent, std::shared_ptr<const counters::Program> program);

    const std::shared_ptr<const counters::Program>& program() const { return program_; }
    const aql::Commands& commands() const { return commands_; }

    // What the last read packet has left.
    counters::Reading reading() const;

  private:
    const CounterSetup& setup() const { return static_cast<const CounterSetup&>(*program_->setup); }

    std::shared_ptr<const counters::Program> program_;
    std::list<HostBuffer> buffers_;
    aql::Commands commands_;
};

// A GPU has one set of counters, which each start packet clears. Kernels take turns with it, but a
// meter needs it for itself.
class CounterClaim {
  public:
    // Throws a Refusal.
    CounterClaim(AgentId agent, counters::Use use);
    CounterClaim(const CounterClaim&) = delete;
    CounterClaim& operator=(const CounterClaim&) = delete;
    ~CounterClaim();

  private:
    AgentId agent_;
};

void forget_counter_claims_in_child();

}  // namespace warpwave::amd
