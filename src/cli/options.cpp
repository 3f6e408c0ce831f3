#include "cli/options.hpp"

#include <unistd.h>

#include <utility>

#include "base/spelling.hpp"
#include "cli/counter_options.hpp"
#include "cli/output_options.hpp"
#include "cli/passes.hpp"
#include "cli/profile_table.hpp"
#include "cli/streams.hpp"
#include "options/command_line.hpp"
#include "options/help.hpp"

namespace warpwave::cli {
namespace {

using options::boolean;
using options::flag;
using options::Kind;
using options::Operands;
using options::option;
using options::Table;
using options::text;
using options::Values;
using options::Words;

bool is_trace(const std::string& word) {
    return word.ends_with(".wwt") || access(word.c_str(), F_OK) == 0;
}

const Table& summary_table() {
    static const Table table{
        .command = "warpwave summary",
        .usage = "[flags] TRACE...",
        .purpose = "Prints where the time of stored traces went, and why.",
        .groups = {{"What to print",
                    OptionList{options::help_option(),
                               flag("--each", "A summary of each trace, and not one of all"),
                               flag("--json", "All of it, as one line of JSON for each summary"),
                               flag("--strict", "Fail if a trace is incomplete"),
                               option(Kind::optional_text, "--annotate", "[REGEX]",
                                      "Print whole functions with their sampled or counted "
                                      "instructions: all, or those with this regular expression")} +
                        table_options()},
                   {"Time window", window_options()},
                   {"Names", names_in_traces()}},
        .operands = Operands::anywhere,
        .ends_list = is_trace};
    return table;
}

const Table& export_table() {
    static const Table table{
        .command = "warpwave export",
        .usage = "[flags] TRACE... -f FORMAT...",
        .purpose = "Converts stored traces.",
        .groups = {{"Output",
                    {options::help_option(),
                     option(Kind::lists, "-f --output-format", "FORMAT...", "What to write",
                            {.choices = format_choices}),
                     text("-d --output-directory", "DIR", "Folder for all files"),
                     text("-o --output-file", "PREFIX", "Start of each file's name"),
                     boolean("--stats",
                             "Write *_stats.csv with -f csv, and the summary in -f json"),
                     flag("--strict", "Fail, after writing, if a trace is incomplete"),
                     boolean("--group-by-queue",
                             "In Perfetto, a track for each queue, not each stream")}},
                   {"Time window", window_options()},
                   {"Names", names_in_traces()},
                   {"Tables",
                    table_options() +
                        OptionList{text("--summary-output-file", "WHERE",
                                        "Where they go: stdout, stderr, or else <prefix>_WHERE.txt",
                                        {.fallback = "stdout"})}}},
        .operands = Operands::anywhere,
        .ends_list = is_trace};
    return table;
}

const Table& list_table() {
    static const Table table{
        .command = "warpwave list",
        .usage = "[flags] [PATTERN...]",
        .purpose =
            "Prints the devices of this machine and what they offer. A PATTERN is a regular "
            "expression for\nthe counters' names, in any letter case.",
        .groups = {{"What to list",
                    {options::help_option(),
                     flag("--details", "With descriptions, expressions and dimensions"),
                     flag("--agents", "Only the devices"),
                     boolean("--pc-sampling", "Only the ways to look inside kernels"),
                     text("-d --device", "N", "Only this device"),
                     text("-E --extra-counters", "FILE", "Derived counters, in YAML"),
                     option(Kind::lists, "--pmc", "NAME...",
                            "Whether these fit one pass; the exit status tells"),
                     options::list("--spm", "NAME...", "Whether these can be sampled together")}}},
        .operands = Operands::anywhere};
    return table;
}

std::string options_page() {
    return "# Options\n\n"
           "`warpwave --help-markdown` prints this page, from the tables that the parser reads.\n"
           "[Job files and variables](job-files.md) gives the rules for spelling the options.\n" +
           options::help_page(profile_table(false), true) +
           options::help_page(summary_table(), false) + options::help_page(report_table(), false) +
           options::help_page(diff_table(), false) + options::help_page(query_table(), false) +
           options::help_page(export_table(), false) + options::help_page(list_table(), false) +
           options::help_page(ctl_table(), false) + options::help_page(recover_table(), false) +
           options::help_page(doctor_table(), false);
}

exports::Settings read_names_and_tables(const Values& given) {
    exports::Settings output{.naming = read_names_in_traces(given), .tables = read_tables(given)};
    output.tables.destination = "stdout";
    return output;
}

Command resolve_summary(const Values& given) {
    SummaryCommand command{.traces = given.operands,
                           .output = read_names_and_tables(given),
                           .window = read_window(given),
                           .prints_each = given.is_on("each"),
                           .is_strict = given.is_on("strict"),
                           .prints_json = given.is_on("json")};
    if (command.prints_json && (given.has("annotate") || command.output.tables.is_wanted())) {
        throw UsageError("--json cannot be used with --annotate, --summary and the other tables");
    }
    std::string pattern = given.setting("annotate");
    if (pattern.ends_with(".wwt") || (command.traces.empty() && !pattern.empty())) {
        command.traces.insert(command.traces.begin(), std::exchange(pattern, ""));
    }
    if (command.traces.empty()) throw UsageError("TRACE is required");
    if (!given.has("annotate")) return command;
    if (command.output.tables.is_wanted()) {
        throw UsageError("--annotate cannot be used with --summary and the other tables");
    }
    try {
        command.annotated.emplace(pattern);
    } catch (const Error& error) {
        throw UsageError("--annotate " + in_quotes(pattern) +
                         " is not a regular expression: " + error.what());
    }
    return command;
}

Command resolve_export(const Values& given) {
    ExportCommand command{given.operands, read_names_and_tables(given), read_window(given),
                          given.is_on("strict")};
    exports::Settings& output = command.output;
    output.formats = read_formats(given);
    output.has_statistics = given.is_on("stats");
    output.groups_by_queue = given.is_on("group-by-queue");
    output.tables.destination = given.setting("summary-output-file");
    output.folder = given.setting("output-directory");
    output.prefix = given.setting("output-file");
    if (command.traces.empty()) throw UsageError("TRACE is required");
    if (output.formats.empty() && !output.tables.is_wanted()) {
        throw UsageError("say what to write with -f: " + std::string(format_choices));
    }
    return command;
}

Command resolve_list(const Values& given) {
    return ListCommand{read_listing(given), given.is_on("details")};
}

Command resolve_profiling(const Values& given) {
    if (given.is_on("version")) return PrintCommand{"warpwave " WARPWAVE_VERSION "\n"};
    if (given.is_on("help-markdown")) return PrintCommand{options_page()};
    return plan_passes(given, false);
}

template <typename Plain>
Command as_given(const Values& given) {
    return Plain{given};
}

Command parse(const Table& table, const Words& words, Command (*resolve)(const Values&)) {
    try {
        const Values given = options::parse_command_line(table, words);
        return given.is_on("help") ? PrintCommand{options::help_text(table)} : resolve(given);
    } catch (const UsageError& error) {
        throw UsageError(error.what() + (" (see " + std::string(table.command) + " --help)"));
    }
}

}  // namespace

int run(const PrintCommand& command) {
    print_output(command.text);
    return 0;
}

Command parse_command_line(const Words& words) {
    const std::string first = words.empty() ? "" : words.front();
    const Words rest(words.begin() + (words.empty() ? 0 : 1), words.end());
    if (first == "list") return parse(list_table(), rest, resolve_list);
    if (first == "ctl") return parse(ctl_table(), rest, as_given<CtlCommand>);
    if (first == "recover") return parse(recover_table(), rest, as_given<RecoverCommand>);
    if (first == "doctor") return parse(doctor_table(), rest, as_given<DoctorCommand>);
    if (first == "report") return parse(report_table(), rest, as_given<ReportCommand>);
    if (first == "diff") return parse(diff_table(), rest, as_given<DiffCommand>);
    if (first == "query") return parse(query_table(), rest, as_given<QueryCommand>);
    if (first == "export") return parse(export_table(), rest, resolve_export);
    if (first == "summary") return parse(summary_table(), rest, resolve_summary);
    return parse(profile_table(false), words, resolve_profiling);
}

}  // namespace warpwave::cli
