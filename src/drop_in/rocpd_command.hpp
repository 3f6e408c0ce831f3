#pragma once

#include <string>
#include <vector>

#include "cli/sql/rows.hpp"
#include "options/values.hpp"

// The subcommands of rocpd.
namespace warpwave::drop_in {

using cli::Cells;
using cli::Inputs;
using cli::TableFormat;
using cli::TableWriter;

// Null if there is no such subcommand.
const options::Table* rocpd_table(const std::string& subcommand);

// These throw a UsageError, and read no input.
cli::WindowFlags window_of(const options::Values& given);
std::vector<TableFormat> table_formats_of(const options::Values& given);

// -d and -o, or else their variables, or else their defaults.
std::string output_folder(const options::Values& given);
std::string output_name(const options::Values& given);

// Of a file that is to be written, with placeholders expanded. Its folder then exists.
std::string output_path(const options::Values& given, const std::string& name,
                        const Inputs& inputs);

// Empty for the console.
std::string table_path(const options::Values& given, const std::string& name, TableFormat format,
                       const Inputs& inputs);

int run_rocpd_query(const options::Values& given);
int run_rocpd_summary(const options::Values& given);

}  // namespace warpwave::drop_in
