#include "options/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "base/process.hpp"
#include "base/spelling.hpp"

namespace warpwave::options {
namespace {

std::string checked_boolean(const Option& option, const std::string& word) {
    if (const std::optional<bool> value = as_boolean(word)) return *value ? "yes" : "no";
    throw UsageError(option.flag() + " takes yes or no, not " + in_quotes(word) +
                     suggestion(word, {"yes", "true", "false"}));
}

std::string what_it_takes(const Option& option) {
    const Words choices = split(option.choices, ' ');
    return fmt::format("{} takes {}", option.flag(),
                       fmt::join(choices, choices.size() > 3 ? ", " : " or "));
}

std::string checked_choice(const Option& option, const std::string& word) {
    const Words choices = split(option.choices, ' ');
    for (const std::string& choice : choices) {
        if (plain_name(choice) == plain_name(word)) return choice;
    }
    const std::string advice = option.is_list() && word.find(',') != std::string::npos
                                   ? "; put blanks between them, not commas"
                                   : suggestion(word, choices);
    if (!option.is_list()) {
        throw SyntaxError(what_it_takes(option) + ", not " + in_quotes(word) + advice);
    }
    throw SyntaxError(fmt::format("unknown {} {}: {}{}", fmt::join(split(option.name(), '-'), " "),
                                  in_quotes(word), what_it_takes(option), advice));
}

void check(const Option& option, Words& words) {
    if (!option.choices.empty() && words.empty()) throw SyntaxError(what_it_takes(option));
    for (std::string& word : words) {
        if (option.is_boolean()) word = checked_boolean(option, word);
        if (!option.choices.empty()) word = checked_choice(option, word);
    }
    if (!option.refusal.empty() && !(option.is_boolean() && words.front() == "no")) {
        throw UsageError(fmt::format("{} cannot be used: {}", option.flag(), option.refusal));
    }
}

}  // namespace

Words Value::words() const {
    Words all;
    for (const Words& use : uses) all.insert(all.end(), use.begin(), use.end());
    return all;
}

const Option& Values::option_named(std::string_view name) const {
    if (const Option* option = table_->find(name)) return *option;
    throw std::logic_error(fmt::format("{} has no option '{}'", table_->command, name));
}

void Values::set(const Option& option, Value value) {
    try {
        for (Words& use : value.uses) check(option, use);
    } catch (const UsageError& error) {
        if (value.place.empty()) throw;
        throw UsageError(value.place + ": " + error.what());
    }
    values_[&option] = std::move(value);
}

void Values::erase(std::string_view name) { values_.erase(&option_named(name)); }

const Value* Values::find(std::string_view name) const {
    const auto found = values_.find(&option_named(name));
    return found == values_.end() ? nullptr : &found->second;
}

std::optional<bool> Values::answer(std::string_view name) const {
    return as_boolean(text(name).value_or(""));
}

std::optional<std::string> Values::text(std::string_view name) const {
    const std::optional<Words> given = words(name);
    if (!given) return std::nullopt;
    return given->empty() ? "" : given->back();
}

std::optional<Words> Values::words(std::string_view name) const {
    const Value* value = find(name);
    return value != nullptr ? std::optional(value->words()) : std::nullopt;
}

std::vector<Words> Values::uses(std::string_view name) const {
    const Value* value = find(name);
    return value != nullptr ? value->uses : std::vector<Words>();
}

bool Values::is_from(std::string_view name, Source source) const {
    const Value* value = find(name);
    return value != nullptr && value->source == source;
}

bool Values::is_on(std::string_view name) const { return setting(name) == "yes"; }

std::string Values::setting(std::string_view name) const {
    return text(name).value_or(std::string(option_named(name).fallback));
}

std::uint64_t Values::number(std::string_view name, std::uint64_t least, std::uint64_t most) const {
    return parse_number(option_named(name).flag(), setting(name), least, most);
}

std::size_t Values::index_of(std::string_view name, const std::string& choice) const {
    const Words choices = split(option_named(name).choices, ' ');
    return std::ranges::find(choices, choice) - choices.begin();
}

void Values::switch_on_members(const Option& aggregate) {
    for (const std::string& name : split(aggregate.members, ' ')) {
        if (has(name)) continue;
        set(option_named(name), {{{"yes"}}, Source::aggregate, aggregate.flag()});
        switch_on_members(option_named(name));
    }
}

void Values::expand_aggregates() {
    for (const Option* option : table_->options()) {
        if (!option->members.empty() && is_on(option->name())) switch_on_members(*option);
    }
}

std::string Values::place_of_flag_in(const std::string& message) const {
    for (const std::string& word : pieces_of({message}, ",:;")) {
        for (const auto& [option, value] : values_) {
            const bool has_place = value.source == Source::file || value.source == Source::variable;
            if (has_place && option->flag() == word) return value.place;
        }
    }
    return "";
}

bool Values::has_same_options_as(const Values& other) const {
    return std::ranges::equal(values_, other.values_, [](const auto& one, const auto& another) {
        return one.first == another.first && one.second.uses == another.second.uses;
    });
}

}  // namespace warpwave::options
