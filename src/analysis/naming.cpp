#include "analysis/naming.hpp"

#include <algorithm>

namespace warpwave::analysis {

const std::string& Names::kernel(KernelId id, TextId label) {
    if (label != TextId::none && naming_.renames_kernels) return catalog_.text(label);
    const auto [name, is_new] = kernels_.try_emplace(id);
    if (!is_new) return name->second;
    name->second = styled(catalog_.kernel(id).name, naming_.kernels);
    const auto symbol = catalog_.symbols.find(id);
    if (naming_.kernels == KernelNameStyle::mangled && symbol != catalog_.symbols.end()) {
        name->second += symbol->second.suffix;
    }
    return name->second;
}

const std::string& Names::agent(AgentId id) {
    const auto [label, is_new] = agents_.try_emplace(id);
    if (!is_new || id == AgentId::none) return label->second;
    const auto found = catalog_.agents.find(id);
    const bool is_cpu =
        found != catalog_.agents.end() && found->second.type == records::AgentType::cpu;
    const char* const type = is_cpu ? "CPU " : "GPU ";
    return label->second = (naming_.agents == AgentIndex::type_relative ? type : "Agent ") +
                           std::to_string(agent_index(id));
}

std::uint32_t Names::agent_index(AgentId id) const {
    if (id == AgentId::none) return 0;
    const auto found = catalog_.agents.find(id);
    if (naming_.agents != AgentIndex::type_relative || found == catalog_.agents.end()) {
        return number(id) - 1;
    }
    return static_cast<std::uint32_t>(
        std::count_if(catalog_.agents.begin(), found,
                      [&](const auto& other) { return other.second.type == found->second.type; }));
}

}  // namespace warpwave::analysis
