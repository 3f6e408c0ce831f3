#pragma once

#include <string>
#include <vector>

#include "analysis/profile.hpp"
#include "base/kernel_names.hpp"
#include "export/completeness.hpp"
#include "export/request.hpp"

namespace warpwave::exports {

// One screen that says where the time went, and then the functions that have the pattern in full.
std::string summary(const analysis::Profile& profile,
                    const std::optional<NamePattern>& annotated = std::nullopt);

// Its tables of kernels, counters, copies and calls.
std::string time_sections(const analysis::Profile& profile);

// The summary's table of counters by kernel. Empty if nothing was counted.
std::string counter_summary(const analysis::CounterProfile& profile);

// The table of rocprofv3's --summary: every name of every domain.
std::string summary_table(const analysis::Profile& profile);

// Those of each domain, of each group and that one, as far as they are wanted.
std::string summary_tables(const analysis::Profile& profile, const TableSettings& settings);

// The groups that get no table, as none of their domains has a record.
std::vector<std::string> empty_groups(const analysis::Profile& profile,
                                      const TableSettings& settings);

}  // namespace warpwave::exports
