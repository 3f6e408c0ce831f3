#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "base/kernel_names.hpp"
#include "trace/catalog.hpp"

namespace warpwave::analysis {

enum class AgentIndex : std::uint8_t { absolute, relative, type_relative };

// How outputs name kernels and agents.
struct Naming {
    KernelNameStyle kernels = KernelNameStyle::demangled;
    AgentIndex agents = AgentIndex::relative;
    bool renames_kernels = true;  // after their ranges, where the trace has those
};

// The names of one trace's kernels and agents. Each is worked out once.
class Names {
  public:
    Names(const trace::Catalog& catalog, Naming naming) : catalog_(catalog), naming_(naming) {}

    const std::string& kernel(KernelId id, TextId label = TextId::none);

    // "Agent 2" or "GPU 0", and the number in that. Empty and 0 for none.
    const std::string& agent(AgentId id);
    std::uint32_t agent_index(AgentId id) const;

  private:
    const trace::Catalog& catalog_;
    Naming naming_;
    std::unordered_map<KernelId, std::string> kernels_;
    std::unordered_map<AgentId, std::string> agents_;
};

}  // namespace warpwave::analysis
