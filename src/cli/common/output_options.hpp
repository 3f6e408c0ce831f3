#pragma once

#include <vector>

#include "cli/common/window.hpp"
#include "export/formats.hpp"
#include "options/values.hpp"

// The options that several commands have, and what they mean. Readers throw a UsageError.
namespace warpwave::cli {

using OptionList = std::vector<options::Option>;

OptionList operator+(OptionList first, const OptionList& second);

using exports::format_choices;

// Of --output-format.
std::set<exports::Format> read_formats(const options::Values& given);

// -d, -o and -f, for a command that finishes what another has begun.
OptionList redirection_options();

OptionList naming_options();
analysis::Naming read_naming(const options::Values& given);

// Those, and whether a stored trace's kernels keep the names of their ranges.
OptionList names_in_traces();
options::Option stored_rename_option();
analysis::Naming read_names_in_traces(const options::Values& given);

// Without a destination.
OptionList table_options();
exports::TableSettings read_tables(const options::Values& given);

// Both of those, with the tables on standard output.
exports::Settings read_names_and_tables(const options::Values& given);

OptionList perfetto_options();
exports::PerfettoSettings read_perfetto(const options::Values& given);

OptionList window_options();
WindowFlags read_window(const options::Values& given);

// Whether a word after a list of values is not one of them.
bool is_trace(const std::string& word);

void check_pattern(const std::string& flag, const std::string& pattern);

}  // namespace warpwave::cli
