#pragma once

#include <string>

#include "options/table.hpp"

namespace warpwave::options {

// A script for bash to source. It completes subcommands, flags, their choices and the program.
std::string bash_completion(const Tables& tables);

}  // namespace warpwave::options
