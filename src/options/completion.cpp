#include "options/completion.hpp"

#include <fmt/format.h>

namespace warpwave::options {
namespace {

// Where it offers nothing, bash completes the names of files.
constexpr const char* script = R"(# Made by `{command} --help-completion`.
_{command}() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} subcommand= flag= values=0 words= at
    case ${{COMP_WORDS[1]}} in {subcommand_pattern}) ((COMP_CWORD > 1)) && subcommand=${{COMP_WORDS[1]}} ;; esac
    for ((at = 1; at < COMP_CWORD; at++)); do
        case ${{COMP_WORDS[at]}} in
            --)
                ((at + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word")
                return 0 ;;
            -*) flag=${{COMP_WORDS[at]}} values=0 ;;
            =) ;;
            *) values=more ;;
        esac
    done
    if [[ $word == -* ]]; then
        case $subcommand in
{flags}        esac
    elif ((COMP_CWORD == 1)); then
        words='{subcommands}'
    else
        case $subcommand:$flag:$values in
{choices}        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "${{word#=}}")
}}
complete -o default -F _{command} {command}
)";

std::string flags_case(const Table& table) {
    Words flags;
    for (const Option* option : table.options()) {
        if (!option->is_hidden && !option->is_only_in_files) flags.push_back(option->flag());
    }
    return fmt::format("            '{}') words='{}' ;;\n", table.subcommand(),
                       fmt::join(flags, " "));
}

std::string choices_case(const Table& table, const Option& option) {
    Words patterns;
    const auto add = [&](const std::string& flag) {
        patterns.push_back(
            fmt::format("{}:{}:{}", table.subcommand(), flag, option.is_list() ? '*' : '0'));
    };
    for (const std::string& name : option.names) add("--" + name);
    if (option.letter != 0) add({'-', option.letter});
    return fmt::format("            {}) words='{}' ;;\n", fmt::join(patterns, "|"), option.choices);
}

}  // namespace

std::string bash_completion(const Tables& tables) {
    std::vector<std::string_view> subcommands;
    std::string flags;
    std::string choices;
    for (const Table* table : tables) {
        if (!table->subcommand().empty()) subcommands.push_back(table->subcommand());
        flags += flags_case(*table);
        for (const Option* option : table->options()) {
            if (!option->choices.empty()) choices += choices_case(*table, *option);
        }
    }
    return fmt::format(fmt::runtime(script), fmt::arg("command", tables.front()->command),
                       fmt::arg("subcommand_pattern", fmt::join(subcommands, "|")),
                       fmt::arg("subcommands", fmt::join(subcommands, " ")),
                       fmt::arg("flags", flags), fmt::arg("choices", choices));
}

}  // namespace warpwave::options
