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
#include "options/completion.hpp"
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

template <typename Plain>
Command as_given(const Values& given) {
    return Plain{given};
}

struct Subcommand {
    const Table& (*table)();
    Command (*resolve)(const Values&);
};

constexpr Subcommand subcommands[]{
    {summary_table, resolve_summary},       {report_table, as_given<ReportCommand>},
    {diff_table, as_given<DiffCommand>},    {query_table, as_given<QueryCommand>},
    {export_table, resolve_export},         {list_table, resolve_list},
    {ctl_table, as_given<CtlCommand>},      {recover_table, as_given<RecoverCommand>},
    {doctor_table, as_given<DoctorCommand>}};

options::Tables all_tables() {
    options::Tables tables{&profile_table(false)};
    for (const Subcommand& subcommand : subcommands) tables.push_back(&subcommand.table());
    return tables;
}

std::string options_page() {
    std::string page =
        "# Options\n\n"
        "`warpwave --help-markdown` prints this page, from the tables that the parser reads.\n"
        "[Job files and variables](job-files.md) gives the rules for spelling the options.\n";
    for (const Table* table : all_tables()) {
        page += options::help_page(*table, table == &profile_table(false));
    }
    return page;
}

Command resolve_profiling(const Values& given) {
    if (given.is_on("version")) return PrintCommand{"warpwave " WARPWAVE_VERSION "\n"};
    if (given.is_on("help-markdown")) return PrintCommand{options_page()};
    if (const auto text = text_for_installers(given)) return PrintCommand{*text};
    return plan_passes(given, false);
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

std::optional<std::string> text_for_installers(const Values& given) {
    if (given.is_on("help-man")) return options::man_page(all_tables(), WARPWAVE_VERSION);
    if (given.is_on("help-completion")) return options::bash_completion(all_tables());
    if (given.is_on("print-prefix")) return collector::installed_prefix() + "\n";
    return std::nullopt;
}

int run(const PrintCommand& command) {
    print_output(command.text);
    return 0;
}

Command parse_command_line(const Words& words) {
    for (const auto& [table, resolve] : subcommands) {
        if (words.empty() || words.front() != table().subcommand()) continue;
        return parse(table(), {words.begin() + 1, words.end()}, resolve);
    }
    return parse(profile_table(false), words, resolve_profiling);
}

}  // namespace warpwave::cli
