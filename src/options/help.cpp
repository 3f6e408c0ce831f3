#include "options/help.hpp"

#include <fmt/format.h>

#include "base/process.hpp"

namespace warpwave::options {
namespace {

constexpr std::size_t help_column = 38;
constexpr std::size_t line_width = 100;

std::string spellings(const Option& option) {
    if (option.is_only_in_files) return fmt::format("{}: {}", option.key(), option.placeholder);
    Words flags;
    if (option.letter != 0) flags.push_back({'-', option.letter});
    for (const std::string& name : option.names) flags.push_back("--" + name);
    return fmt::format("{}{}{}", fmt::join(flags, ", "), option.placeholder.empty() ? "" : " ",
                       option.placeholder);
}

std::string description(const Option& option) {
    std::string text(option.help);
    if (!option.choices.empty()) {
        text += fmt::format(": {}", fmt::join(split(option.choices, ' '), ", "));
    }
    if (!option.fallback.empty()) text += fmt::format(" (default: {})", option.fallback);
    if (!option.lack.empty()) text += fmt::format(". Ignored: {}", option.lack);
    if (!option.refusal.empty()) text += fmt::format(". Refused: {}", option.refusal);
    return text;
}

std::string entry(const Option& option) {
    std::string done;
    std::string line = "  " + spellings(option);
    const auto end_line = [&] {
        done += line + "\n";
        line.assign(help_column - 1, ' ');
    };
    if (line.size() >= help_column - 1) end_line();
    line.resize(help_column - 1, ' ');
    for (const std::string& word : split(description(option), ' ')) {
        if (line.size() + word.size() >= line_width) end_line();
        line += " " + word;
    }
    return done + line + "\n";
}

std::string as_cell(std::string_view text) {
    std::string cell;
    for (const char letter : text) {
        if (letter == '|' || letter == '*' || letter == '<') cell += '\\';
        cell += letter;
    }
    return cell;
}

std::string row(const Option& option, bool shows_variables) {
    std::string meaning = description(option);
    if (!option.members.empty()) {
        meaning += fmt::format(". Switches on --{}", fmt::join(split(option.members, ' '), ", --"));
    }
    std::string line = fmt::format("| `{}` | {} |", spellings(option), as_cell(meaning));
    if (!shows_variables) return line + "\n";
    return line + (option.variable.empty() ? " |\n" : fmt::format(" `{}` |\n", option.variable));
}

// The empty character in front keeps a dot or an apostrophe from being taken for a request.
std::string as_roff(std::string_view text) {
    std::string roff = "\\&";
    for (const char letter : text) {
        if (letter == '-') {
            roff += "\\-";
        } else if (letter == '\\') {
            roff += "\\e";
        } else {
            roff += letter == '\n' ? ' ' : letter;
        }
    }
    return roff;
}

std::string man_section(const Group& group) {
    std::string entries;
    for (const Option& option : group.options) {
        if (option.is_hidden || option.is_only_in_files) continue;
        entries += fmt::format(".TP\n\\fB{}\\fR\n{}\n", as_roff(spellings(option)),
                               as_roff(description(option)));
        if (!option.variable.empty())
            entries += fmt::format(".br\nVariable: {}\n", option.variable);
    }
    return entries.empty() ? "" : fmt::format(".SS\n{}\n{}", as_roff(group.title), entries);
}

}  // namespace

std::string help_text(const Table& table) {
    std::string text =
        fmt::format("Usage: {} {}\n\n{}\n", table.command, table.usage, table.purpose);
    for (const Group& group : table.groups) {
        std::string entries;
        for (const Option& option : group.options) {
            if (!option.is_hidden && !option.is_only_in_files) entries += entry(option);
        }
        if (!entries.empty()) text += fmt::format("\n{}:\n{}", group.title, entries);
    }
    return table.footer.empty() ? text : fmt::format("{}\n{}\n", text, table.footer);
}

std::string help_page(const Table& table, bool shows_variables) {
    std::string page =
        fmt::format("\n## {0}\n\n`{0} {1}`\n\n{2}\n", table.command, table.usage, table.purpose);
    for (const Group& group : table.groups) {
        page += fmt::format("\n### {}\n\n", group.title);
        page += shows_variables ? "| Option | Meaning | Variable |\n|---|---|---|\n"
                                : "| Option | Meaning |\n|---|---|\n";
        for (const Option& option : group.options) page += row(option, shows_variables);
    }
    return page;
}

std::string man_page(const Tables& tables, std::string_view version) {
    const Table& first = *tables.front();
    std::string page =
        fmt::format(".TH {0} 1 \"\" \"{0} {1}\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n",
                    first.command, version, as_roff(first.purpose));
    for (const Table* table : tables) {
        page += fmt::format("\\fB{}\\fR {}\n.br\n", table->command, as_roff(table->usage));
    }
    for (const Table* table : tables) {
        page += fmt::format(".SH {}\n{}\n", table->command, as_roff(table->purpose));
        for (const std::string& line : split(std::string(table->footer), '\n')) {
            page += fmt::format(".br\n{}\n", as_roff(line));
        }
        for (const Group& group : table->groups) page += man_section(group);
    }
    return page;
}

}  // namespace warpwave::options
