#include <unistd.h>

#include "base/process.hpp"
#include "cli/common/output_options.hpp"
#include "cli/sql/rows.hpp"
#include "cli/subcommands.hpp"

namespace warpwave::cli {
namespace {

const options::Table& query_table() {
    static const options::Table table{
        .command = "warpwave query",
        .usage = "[flags] TRACE... SQL",
        .purpose =
            "Runs one SQL statement over the rocpd views of stored traces or databases, such as "
            "kernels,\nmemory_copies, regions and top_kernels.",
        .groups = {{"Output",
                    {options::help_option(),
                     options::text("-f --format", "FORMAT", "How rows are printed",
                                   {.choices = "table csv json", .fallback = "table"}),
                     options::text("-o --output-file", "FILE", "In place of standard output"),
                     stored_rename_option()}},
                   {"Time window", window_options()}},
        .operands = options::Operands::anywhere};
    return table;
}

int run_query(const options::Values& given) {
    options::Words traces = given.operands;
    if (traces.size() < 2 || access(traces.back().c_str(), F_OK) == 0) {
        throw options::UsageError("give the traces and then the SQL, in quotes");
    }
    Query query{.sql = traces.back(),
                .window = read_window(given),
                .renames_kernels = given.is_on("kernel-rename")};
    check_window(query.window);
    traces.pop_back();
    Inputs inputs(traces);
    for (const std::string& gap : inputs.gaps()) print_message(gap);
    const std::string path = given.setting("output-file");
    if (!path.empty()) inputs.prepare_output(path);
    constexpr std::array formats{TableFormat::console, TableFormat::csv, TableFormat::json};
    write_rows(query, inputs, formats.at(given.choice<std::size_t>("format")),
               [&] { return given.setting("output-file"); });
    return 0;
}

}  // namespace

const Subcommand query_subcommand{query_table, run_query};

}  // namespace warpwave::cli
