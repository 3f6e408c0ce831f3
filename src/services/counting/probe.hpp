#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "records/events.hpp"
#include "services/catalogue/refusal.hpp"

// A probe follows every instruction of one kernel, which runs alone. Clients ask for one as they do
// for counters, and the kernel's Job takes the findings back.
namespace warpwave::counters {

enum class Probe : std::uint8_t { thread_trace, instruction_counts };

struct Findings {
    // Traces can be joined end to end. One that is cut off anywhere still decodes, and says that
    // data was lost, so cutting is all that it takes to bound one.
    std::string trace;

    // A back end fills in the instruction and its numbers, and leaves out those that never ran.
    std::vector<records::InstructionCount> counts;
};

// What a back end can do on an agent. Never destroyed.
class Prober {
  public:
    virtual ~Prober() = default;

    virtual bool offers(Probe probe) const = 0;

    // A client will ask for one that it offers. This may be repeated, and throws a Refusal if
    // something is missing. For a tool it comes inside the initialize function; for the command,
    // at the first launch, so see settings().probes_kernels for what must be done earlier.
    virtual void prepare(Probe probe) = 0;
};

// Call it as the agent is defined. The first one stays.
void add_prober(AgentId agent, Prober& prober);

bool offers_probe(AgentId agent, Probe probe);

// Throws a Refusal: `no_counters`, naming what the agent has instead, if it does not offer that.
void prepare_probe(AgentId agent, Probe probe);

}  // namespace warpwave::counters
