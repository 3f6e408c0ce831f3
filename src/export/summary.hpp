#pragma once

#include <string>
#include <vector>

#include "analysis/profile.hpp"
#include "base/kernel_names.hpp"

namespace warpwave::exports {

// One screen that says where the time went, and then the functions that have the pattern in full.
std::string summary(const analysis::Profile& profile,
                    const std::optional<NamePattern>& annotated = std::nullopt);

// The summary's table of counters by kernel. Empty if nothing was counted.
std::string counter_summary(const analysis::CounterProfile& profile);

// The table of rocprofv3's --summary: every name of every domain.
std::string summary_table(const analysis::Profile& profile);

// One sentence for each reason why the trace may lack something. Empty if nothing was lost.
std::vector<std::string> gaps(const trace::Catalog& catalog);

// Those of the gaps that fail a run.
std::vector<std::string> errors(const trace::Catalog& catalog);

// One sentence for each choice that shaped the trace.
std::vector<std::string> notes(const trace::Catalog& catalog);

}  // namespace warpwave::exports
