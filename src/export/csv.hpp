#pragma once

#include <string>

#include "analysis/profile.hpp"
#include "trace/catalog.hpp"

// rocprofv3's CSV files. Each is named <prefix>_<name>.csv, and a domain without records has none.
namespace warpwave::exports {

// The *_trace.csv files, those of counters, samples and instruction counts, and agent_info.csv.
void write_trace_csv(const std::string& trace_path, const std::string& prefix);

void write_agent_csv(const trace::Catalog& catalog, const std::string& prefix);

// The *_stats.csv files.
void write_statistics_csv(const analysis::Profile& profile, const std::string& prefix);

}  // namespace warpwave::exports
