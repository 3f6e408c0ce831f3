#include "cli/subcommands.hpp"

#include "cli/common/streams.hpp"
#include "cli/plan/passes.hpp"
#include "cli/plan/profile_table.hpp"
#include "cli/profile.hpp"
#include "options/command_line.hpp"
#include "options/completion.hpp"
#include "options/help.hpp"

namespace warpwave::cli {
namespace {

using options::Table;
using options::Values;

constexpr std::array subcommands{&summary_subcommand, &report_subcommand,  &diff_subcommand,
                                 &query_subcommand,   &export_subcommand,  &list_subcommand,
                                 &ctl_subcommand,     &recover_subcommand, &doctor_subcommand};

options::Tables all_tables() {
    options::Tables tables{&profile_table(false)};
    for (const Subcommand* subcommand : subcommands) tables.push_back(&subcommand->table());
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

std::optional<std::string> text_asked_for(const Values& given) {
    if (given.is_on("version")) return "warpwave " WARPWAVE_VERSION "\n";
    if (given.is_on("help-markdown")) return options_page();
    return text_for_installers(given);
}

int profile_or_print(const Values& given) {
    const std::optional<std::string> text = text_asked_for(given);
    if (!text) return profile(plan_passes(given, false));
    print_output(*text);
    return 0;
}

int parse_and_run(const Table& table, const options::Words& words, int (*run)(const Values&)) {
    try {
        const Values given = options::parse_command_line(table, words);
        if (!given.is_on("help")) return run(given);
        print_output(options::help_text(table));
        return 0;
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

int run_command_line(const options::Words& words) {
    for (const Subcommand* subcommand : subcommands) {
        const Table& table = subcommand->table();
        if (words.empty() || words.front() != table.subcommand()) continue;
        return parse_and_run(table, {words.begin() + 1, words.end()}, subcommand->run);
    }
    return parse_and_run(profile_table(false), words, profile_or_print);
}

}  // namespace warpwave::cli
