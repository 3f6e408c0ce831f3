#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>

#include "base/kernel_names.hpp"
#include "records/counting.hpp"

namespace warpwave::counters::command {

// Applies the kernel filter, and numbers the launches of each name on each agent. One thread at a
// time uses it.
class Selection {
  public:
    explicit Selection(const records::KernelFilter& filter);

    void add(const records::Kernel& kernel);

    struct Verdict {
        bool is_included = false;
        bool is_excluded = false;
        bool is_selected = false;
        std::uint64_t iteration = 0;
    };
    Verdict next_launch(KernelId kernel, AgentId agent);

    void restart_iterations() { launches_.clear(); }

  private:
    struct Name {
        std::size_t hash = 0;  // stands for a name, which may be long
        bool is_included = false;
        bool is_excluded = false;
    };

    Name judge(const std::string& name) const;

    std::optional<NamePattern> include_;
    std::optional<NamePattern> exclude_;
    KernelNameStyle name_style_;
    std::vector<records::IterationRange> iterations_;
    std::unordered_map<KernelId, Name> names_;
    std::map<std::pair<AgentId, std::size_t>, std::uint64_t> launches_;
};

// Tells the command, which explains filters that match nothing.
void tally(const Selection::Verdict& verdict);

}  // namespace warpwave::counters::command
