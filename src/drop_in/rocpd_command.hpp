#pragma once

#include <string>
#include <vector>

#include "cli/export.hpp"
#include "drop_in/rocpd_inputs.hpp"
#include "drop_in/rocpd_table.hpp"
#include "options/values.hpp"

// The subcommands of rocpd.
namespace warpwave::drop_in {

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

struct Query {
    std::string sql;
    cli::WindowFlags window;
    bool renames_kernels = false;
    std::string script;  // to run first
    std::string script_path;
};

// The path is asked for once the query is known to be good. It is empty for the console.
void write_rows(const Query& query, Inputs& inputs, TableFormat format,
                const std::function<std::string()>& choose_path);

int run_rocpd_query(const options::Values& given);
int run_rocpd_summary(const options::Values& given);

}  // namespace warpwave::drop_in
