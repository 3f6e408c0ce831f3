#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "export/request.hpp"

namespace warpwave::exports::json {

using OptionValue = std::variant<bool, std::uint64_t, std::string, std::vector<std::string>>;
using Options = std::vector<std::pair<std::string, OptionValue>>;

// Writes <prefix>_config.json, and returns its path. The options of the run follow the settings
// that results.json has too, unless one of those has the same name.
std::string write_config(const Request& request, const Options& options);

}  // namespace warpwave::exports::json
