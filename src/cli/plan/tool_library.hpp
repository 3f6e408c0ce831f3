#pragma once

#include <string>

namespace warpwave::cli {

// The absolute path of the library that --tool names. Throws a UsageError if it cannot be a tool.
std::string checked_tool_library(const std::string& path);

}  // namespace warpwave::cli
