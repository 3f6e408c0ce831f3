#pragma once

#include <string>
#include <vector>

#include "analysis/naming.hpp"
#include "export/rocpd/schema.hpp"

namespace warpwave::exports::rocpd {

struct RestoreSettings {
    // A trace has one number for an agent, and rocprofv3's databases have two.
    analysis::AgentIndex agents = analysis::AgentIndex::relative;
    bool lists_counted_kernels = false;  // as kernels too, where only their counters were recorded
};

// Writes the records of one process as a new trace, in memory that grows only with its names. Its
// kernels have their display names. Returns remarks on what a trace has no place for.
std::vector<std::string> restore_trace(const Database& database, const TableSet& set,
                                       const std::string& path, const RestoreSettings& settings);

}  // namespace warpwave::exports::rocpd
