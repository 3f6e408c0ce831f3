#pragma once

#include "cli/plan/profile_command.hpp"
#include "export/json/config.hpp"

namespace warpwave::cli {

// Every option of a run by its key in job files, with defaults and aggregates applied. Those
// without a value or a default are left out.
exports::json::Options resolved_options(const ProfileCommand& command);

// What --log-level asks for: the options that were given, and the variables that we set or changed.
void log_options(const ProfileCommand& command);
void log_environment(const ProfileCommand& command, const collector::Variables& before);

// What --echo prints.
std::string echo_line(const std::vector<std::string>& program);

}  // namespace warpwave::cli
