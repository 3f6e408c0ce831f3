#pragma once

#include <optional>
#include <string>

#include "options/values.hpp"

namespace warpwave::cli {

// Each is defined in the file of its name.
struct Subcommand {
    const options::Table& (*table)();
    int (*run)(const options::Values& given);  // gives the exit status
};

extern const Subcommand summary_subcommand, report_subcommand, diff_subcommand, query_subcommand,
    export_subcommand, list_subcommand, ctl_subcommand, recover_subcommand, doctor_subcommand;

// What --help-man, --help-completion or --print-prefix prints, if one is given.
std::optional<std::string> text_for_installers(const options::Values& given);

// Runs the subcommand that the first word names, or else profiles. Gives the exit status.
int run_command_line(const options::Words& words);

}  // namespace warpwave::cli
