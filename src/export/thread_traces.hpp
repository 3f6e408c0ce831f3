#pragma once

#include <string>
#include <vector>

namespace warpwave::exports {

// Writes each raw thread trace to <prefix>_dispatch_<id>.att, and returns the paths.
std::vector<std::string> write_thread_traces(const std::string& trace_path,
                                             const std::string& prefix);

}  // namespace warpwave::exports
