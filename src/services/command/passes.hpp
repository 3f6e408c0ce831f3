#pragma once

#include <memory>
#include <string>
#include <vector>

#include "records/counting.hpp"
#include "records/run_folder.hpp"
#include "services/catalogue/config.hpp"

namespace warpwave::counters::command {

// What comes of the user's counter names on one agent.
struct AgentPasses {
    std::vector<std::shared_ptr<const Config>> configs;  // one for each pass, or each turn
    bool needs_replay = false;
    bool is_sampled = false;                // for --pmc-fast
    std::uint64_t interval_ns = 0;          // of a stream
    std::vector<records::Notice> problems;  // why something is left out or changed
};

// It takes long, and must be called with no lock held.
AgentPasses plan_passes(const records::Agent& agent, const records::CounterRequest& request,
                        records::Counting counting);

records::Counter describe(const Counter& counter, AgentId agent);

}  // namespace warpwave::counters::command
