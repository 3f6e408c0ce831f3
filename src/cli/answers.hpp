#pragma once

#include "export/text.hpp"
#include "options/values.hpp"

// The commands that answer questions about stored traces.
namespace warpwave::cli {

// warpwave report TRACE... -o FILE
struct ReportCommand {
    options::Values options;
};

// warpwave diff A B
struct DiffCommand {
    options::Values options;
};

// warpwave query TRACE... SQL
struct QueryCommand {
    options::Values options;
};

const options::Table& report_table();
const options::Table& diff_table();
const options::Table& query_table();

// Each returns the exit status.
int run(const ReportCommand& command);
int run(const DiffCommand& command);
int run(const QueryCommand& command);

// That of a terminal. Other outputs have no limits.
exports::Screen screen_of(int descriptor);

}  // namespace warpwave::cli
