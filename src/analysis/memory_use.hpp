#pragma once

#include <map>
#include <unordered_map>

#include "analysis/source.hpp"

namespace warpwave::analysis {

// By their starts.
void for_each_allocation(const Source& source,
                         const std::function<void(const records::MemoryAllocation&)>& visit);

// How much memory each agent has allocated. It must be given events in their order.
class MemoryUse {
  public:
    // It begins with what was allocated before the source's window.
    explicit MemoryUse(const Source& source);

    // Gives the agent whose use has changed, or none.
    AgentId add(const records::MemoryAllocation& event);

    std::uint64_t bytes(AgentId agent) { return agents_[agent].bytes; }
    std::uint64_t peak_bytes(AgentId agent) { return agents_[agent].peak_bytes; }

  private:
    struct Use {
        std::uint64_t bytes = 0;
        std::uint64_t peak_bytes = 0;
    };

    AgentId release(std::uint64_t address);

    std::unordered_map<std::uint64_t, std::pair<AgentId, std::uint64_t>> live_;
    std::map<AgentId, Use> agents_;
};

}  // namespace warpwave::analysis
