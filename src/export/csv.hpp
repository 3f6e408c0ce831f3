#pragma once

#include <string>
#include <vector>

#include "analysis/profile.hpp"
#include "export/formats.hpp"

// rocprofv3's CSV files. Each is named <prefix>_<name>.csv, and a domain without records has none.
namespace warpwave::exports {

// The *_trace.csv files, those of counters, samples and instruction counts, and agent_info.csv.
Paths write_trace_csv(const Request& request);

// Likewise for all of one trace, with the usual names.
Paths write_trace_csv(const std::string& trace_path, const std::string& prefix);

// The *_stats.csv files.
Paths write_statistics_csv(const analysis::Profile& profile, const std::string& prefix);

// Each "<name>.csv" that these can write.
std::vector<std::string> csv_names();

}  // namespace warpwave::exports
