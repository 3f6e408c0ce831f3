#pragma once

#include <string>
#include <unordered_map>

#include "base/kernel_names.hpp"
#include "trace/catalog.hpp"

// What several CSV files say in the same way.
namespace warpwave::exports {

// Labels count from 0, the host.
inline std::string agent_label(AgentId agent) {
    return agent == AgentId::none ? "" : "Agent " + std::to_string(number(agent) - 1);
}

inline std::uint64_t lds_block_bytes(const records::Kernel& kernel) {
    constexpr std::uint64_t granule = 512;
    return (kernel.static_shared_bytes + granule - 1) / granule * granule;
}

class KernelNames {
  public:
    explicit KernelNames(const trace::Catalog& catalog) : catalog_(catalog) {}

    const std::string& of(KernelId kernel, TextId label = TextId::none) {
        if (label != TextId::none) return catalog_.text(label);
        const auto [name, is_new] = names_.try_emplace(kernel);
        if (is_new) name->second = demangled(catalog_.kernel(kernel).name);
        return name->second;
    }

  private:
    const trace::Catalog& catalog_;
    std::unordered_map<KernelId, std::string> names_;
};

}  // namespace warpwave::exports
