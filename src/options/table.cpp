#include "options/table.hpp"

#include <algorithm>

#include "base/process.hpp"

namespace warpwave::options {

std::string Option::flag() const { return is_only_in_files ? key() : "--" + name(); }

std::string Option::key() const {
    std::string spelled = name();
    std::ranges::replace(spelled, '-', '_');
    return spelled;
}

Option option(Kind kind, std::string_view flags, std::string_view placeholder,
              std::string_view help, Option rest) {
    for (const std::string& word : split(flags, ' ')) {
        if (word.starts_with("--")) {
            rest.names.push_back(word.substr(2));
        } else {
            rest.letter = word.back();
        }
    }
    rest.kind = kind;
    rest.placeholder = placeholder;
    rest.help = help;
    return rest;
}

Option flag(std::string_view flags, std::string_view help, Option rest) {
    return option(Kind::flag, flags, "", help, std::move(rest));
}

Option boolean(std::string_view flags, std::string_view help, Option rest) {
    return option(Kind::boolean, flags, "[BOOL]", help, std::move(rest));
}

Option text(std::string_view flags, std::string_view placeholder, std::string_view help,
            Option rest) {
    return option(Kind::text, flags, placeholder, help, std::move(rest));
}

Option list(std::string_view flags, std::string_view placeholder, std::string_view help,
            Option rest) {
    return option(Kind::list, flags, placeholder, help, std::move(rest));
}

Option help_option() { return flag("-h --help", "Print the flags"); }

std::vector<const Option*> Table::options() const {
    std::vector<const Option*> all;
    for (const Group& group : groups) {
        for (const Option& each : group.options) all.push_back(&each);
    }
    return all;
}

const Option* Table::find(std::string_view name) const {
    for (const Group& group : groups) {
        for (const Option& each : group.options) {
            if (std::ranges::count(each.names, name) > 0) return &each;
        }
    }
    return nullptr;
}

const Option* Table::find(char letter) const {
    for (const Option* each : options()) {
        if (each->letter == letter) return each;
    }
    return nullptr;
}

}  // namespace warpwave::options
