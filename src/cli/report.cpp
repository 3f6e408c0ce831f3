#include <filesystem>

#include "base/process.hpp"
#include "cli/common/output_options.hpp"
#include "cli/common/progress.hpp"
#include "cli/common/writing.hpp"
#include "cli/subcommands.hpp"
#include "export/html/report.hpp"
#include "export/output_file.hpp"
#include "export/text.hpp"
#include "trace/format.hpp"

namespace warpwave::cli {
namespace {

namespace fs = std::filesystem;

std::string usual_path(const analysis::Timeline& timeline) {
    if (timeline.sources.size() > 1) return "report.html";
    return fs::path(timeline.sources.front().path()).replace_extension(".html");
}

void prepare_output(const std::string& path) {
    std::error_code error;
    if (fs::is_regular_file(path, error) &&
        read_small_file(path, trace::magic.size()) == trace::magic) {
        throw Error("writing '" + path + "' would replace a trace: give another -o");
    }
    make_folder_for(path);
}

const options::Table& report_table() {
    static const options::Table table{
        .command = "warpwave report",
        .usage = "[flags] TRACE... [-o FILE.html]",
        .purpose = "Writes one page with the findings, timeline and tables of stored traces.",
        .groups = {{"Output",
                    {options::help_option(),
                     options::text("-o --output-file", "FILE",
                                   "By default one trace's name with .html, or else report.html")}},
                   {"Time window", window_options()},
                   {"Names", names_in_traces()}},
        .operands = options::Operands::anywhere};
    return table;
}

int run_report(const options::Values& given) {
    if (given.operands.empty()) throw options::UsageError("TRACE is required");
    const WindowFlags window = read_window(given);
    check_window(window);
    analysis::Timeline timeline = analysis::open_timeline(given.operands);
    apply_window(window, timeline);
    const std::string path = given.text("output-file").value_or(usual_path(timeline));
    prepare_output(path);
    print_caveats(timeline);
    const std::string page = exports::html::report(timeline, read_names_in_traces(given));
    const PutOffSignals signals;
    exports::OutputFile file(path);
    file.write(page);
    file.close();
    print_message("wrote " + path + " (" + exports::size_text(page.size()) + ")");
    return 0;
}

}  // namespace

const Subcommand report_subcommand{report_table, run_report};

}  // namespace warpwave::cli
