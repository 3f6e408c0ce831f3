#pragma once

#include <algorithm>
#include <map>
#include <unordered_map>

#include "records/events.hpp"

namespace warpwave::analysis {

// How much memory each agent has allocated. It must be given events in their order.
class MemoryUse {
  public:
    // Gives the agent whose use has changed, or none.
    AgentId add(const records::MemoryAllocation& event) {
        using Operation = records::AllocationOperation;
        if (event.operation == Operation::allocate || event.operation == Operation::vmem_allocate) {
            release(event.address);  // its free may have fallen into a pause
            live_[event.address] = {event.agent, event.size_bytes};
            Use& use = agents_[event.agent];
            use.peak_bytes = std::max(use.peak_bytes, use.bytes += event.size_bytes);
            return event.agent;
        }
        return release(event.address);
    }

    std::uint64_t bytes(AgentId agent) { return agents_[agent].bytes; }
    std::uint64_t peak_bytes(AgentId agent) { return agents_[agent].peak_bytes; }

  private:
    struct Use {
        std::uint64_t bytes = 0;
        std::uint64_t peak_bytes = 0;
    };

    AgentId release(std::uint64_t address) {
        const auto freed = live_.extract(address);
        if (freed.empty()) return AgentId::none;
        const auto [agent, size_bytes] = freed.mapped();
        agents_[agent].bytes -= size_bytes;
        return agent;
    }

    std::unordered_map<std::uint64_t, std::pair<AgentId, std::uint64_t>> live_;
    std::map<AgentId, Use> agents_;
};

}  // namespace warpwave::analysis
