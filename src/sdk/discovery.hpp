#pragma once

#include <rocprofiler-sdk/registration.h>

#include <vector>

namespace warpwave::sdk {

// The configure functions of the process, in the order of priority, perhaps with repeats. It loads
// the libraries of ROCP_TOOL_LIBRARIES, and warns of those that are no use.
std::vector<rocprofiler_configure_func_t> discover_tools();

}  // namespace warpwave::sdk
