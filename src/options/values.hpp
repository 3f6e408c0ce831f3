#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "options/table.hpp"

namespace warpwave::options {

enum class Source : std::uint8_t { command_line, file, variable, aggregate };

struct Value {
    std::vector<Words> uses;  // one, unless they add up
    Source source = Source::command_line;
    std::string place;  // "jobs.yaml:3", or the name of the variable or aggregate

    // Of all uses.
    Words words() const;
};

// The options that were given. They are asked for by name, without dashes; a name that the table
// lacks is a std::logic_error.
class Values {
  public:
    explicit Values(const Table& table) : table_(&table) {}

    const Table& table() const { return *table_; }

    // Gives booleans and choices their usual spelling. Throws a UsageError for a bad one.
    void set(const Option& option, Value value);
    void erase(std::string_view name);

    // Null or nothing if it was not given.
    const Value* find(std::string_view name) const;
    std::optional<bool> answer(std::string_view name) const;
    std::optional<std::string> text(std::string_view name) const;
    std::optional<Words> words(std::string_view name) const;
    std::vector<Words> uses(std::string_view name) const;

    bool has(std::string_view name) const { return find(name) != nullptr; }
    bool is_from(std::string_view name, Source source) const;

    // These fall back on the default.
    bool is_on(std::string_view name) const;
    std::string setting(std::string_view name) const;
    std::uint64_t number(std::string_view name, std::uint64_t least, std::uint64_t most) const;

    // Its position among the option's choices.
    std::size_t index_of(std::string_view name, const std::string& choice) const;

    // For an enumeration in the order of the choices.
    template <typename Enumeration>
    Enumeration choice(std::string_view name) const {
        return static_cast<Enumeration>(index_of(name, setting(name)));
    }

    // Switches on the members of the aggregates that are on.
    void expand_aggregates();

    // The file and line, or the variable, of the first flag in a message that has one; else "".
    std::string place_of_flag_in(const std::string& message) const;

    // Wherever they came from.
    bool has_same_options_as(const Values& other) const;

    Words operands;

  private:
    const Option& option_named(std::string_view name) const;
    void switch_on_members(const Option& aggregate);

    const Table* table_;
    std::map<const Option*, Value> values_;
};

}  // namespace warpwave::options
