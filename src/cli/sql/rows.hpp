#pragma once

#include <functional>
#include <string>

#include "cli/common/window.hpp"
#include "cli/sql/inputs.hpp"
#include "cli/sql/table.hpp"

// Answers SQL over traces and databases, for `query` and for `rocpd query`.
namespace warpwave::cli {

struct Query {
    std::string sql;
    WindowFlags window;
    bool renames_kernels = false;
    std::string script;  // to run first
    std::string script_path;
};

// The path is asked for once the query is known to be good. It is empty for the console.
void write_rows(const Query& query, Inputs& inputs, TableFormat format,
                const std::function<std::string()>& choose_path);

}  // namespace warpwave::cli
