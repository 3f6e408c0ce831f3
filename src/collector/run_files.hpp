#pragma once

#include <string>

// Removing the files that were made from a trace. A file is taken for ours only if both its name
// and its first bytes say so: the program may have a run_results.json of its own.
namespace warpwave::collector {

constexpr const char* trace_suffix = "_results.wwt";

// All but the trace. `table_name` is that of --summary-output-file, or empty.
void remove_outputs(const std::string& prefix, const std::string& table_name = "");

}  // namespace warpwave::collector
