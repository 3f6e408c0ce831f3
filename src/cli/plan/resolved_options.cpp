#include "cli/plan/resolved_options.hpp"

#include <fmt/format.h>

#include "base/numbers.hpp"
#include "base/process.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using options::Option;

bool logs(const ProfileCommand& command, std::string_view subject) {
    const std::string level = command.options.setting("log-level");
    return level == subject || level == "info" || level == "trace";
}

// As Python's repr writes it.
std::string as_python_string(const std::string& word) {
    const bool has_only_apostrophes = word.find('\'') != word.npos && word.find('"') == word.npos;
    const char quote = has_only_apostrophes ? '"' : '\'';
    std::string text(1, quote);
    for (const char letter : word) {
        if (const std::size_t at = std::string_view("\n\r\t").find(letter); at != word.npos) {
            text += {'\\', "nrt"[at]};
        } else if (iscntrl(letter) != 0) {
            text += fmt::format("\\x{:02x}", int{letter});
        } else {
            if (letter == quote || letter == '\\') text += '\\';
            text += letter;
        }
    }
    return text + quote;
}

}  // namespace

exports::json::Options resolved_options(const ProfileCommand& command) {
    const options::Values& given = command.options;
    exports::json::Options resolved;
    for (const Option* option : given.table().options()) {
        const std::string& name = option->name();
        if (option->kind == options::Kind::flag || !option->refusal.empty()) continue;
        if (!option->is_boolean() && !given.has(name) && option->fallback.empty()) continue;
        exports::json::OptionValue value = given.setting(name);
        const auto number = as_number<std::uint64_t>(given.setting(name));
        if (option->is_boolean()) {
            value = given.is_on(name);
        } else if (option->is_list() || option->adds_up()) {
            value = given.words(name).value_or(options::Words());
        } else if (number && (option->placeholder == "N" || option->placeholder == "KB")) {
            value = *number;
        }
        resolved.emplace_back(option->key(), std::move(value));
    }
    return resolved;
}

void log_options(const ProfileCommand& command) {
    if (!logs(command, "config")) return;
    for (const Option* option : command.options.table().options()) {
        const options::Value* value = command.options.find(option->name());
        if (value == nullptr) continue;
        options::Words uses;
        for (const auto& use : value->uses) uses.push_back(fmt::format("{}", fmt::join(use, " ")));
        print_message(exports::printable(
            fmt::format("option {}: {} (from {})", option->key(), fmt::join(uses, "; "),
                        value->place.empty() ? "the command line" : value->place)));
    }
}

void log_environment(const ProfileCommand& command, const collector::Variables& before) {
    if (!logs(command, "env")) return;
    for (const auto& [name, value] : collector::current_variables()) {
        if (before.contains(name) && before.at(name) == value) continue;
        print_message(fmt::format("variable {}={}", name, value));
    }
}

std::string echo_line(const std::vector<std::string>& program) {
    options::Words words;
    for (const std::string& word : program) words.push_back(as_python_string(word));
    return fmt::format("command: [{}]\n", fmt::join(words, ", "));
}

}  // namespace warpwave::cli
