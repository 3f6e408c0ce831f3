#include "options/words.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/numbers.hpp"
#include "base/process.hpp"
#include "base/spelling.hpp"

namespace warpwave::options {

std::string plain_name(std::string text) {
    std::ranges::replace(text, '_', '-');
    return lower_case(std::move(text));
}

Words pieces_of(const Words& words, std::string_view separators) {
    std::string joined;
    for (const std::string& word : words) joined += word + " ";
    const auto separates = [&](char letter) {
        return isspace(letter) != 0 || separators.find(letter) != std::string_view::npos;
    };
    std::ranges::replace_if(joined, separates, ' ');
    return split(joined, ' ');
}

std::optional<bool> as_boolean(const std::string& text) {
    const auto is_among = [&](std::initializer_list<std::string_view> spellings) {
        return std::ranges::count(spellings, lower_case(text)) > 0;
    };
    if (is_among({"y", "yes", "t", "true", "on", "1"})) return true;
    if (is_among({"n", "no", "f", "false", "off", "0"})) return false;
    return std::nullopt;
}

std::optional<double> as_real_number(const std::string& text) {
    if (text.empty() || (isdigit(text.front()) == 0 && text.front() != '.')) return std::nullopt;
    double value = 0;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, value);
    return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

long double unit_length_ns(std::string_view unit) {
    constexpr std::pair<std::string_view, long double> units[] = {
        {"ns", 1},  {"nsec", 1},  {"us", 1e3},   {"usec", 1e3}, {"ms", 1e6},     {"msec", 1e6},
        {"s", 1e9}, {"sec", 1e9}, {"min", 60e9}, {"h", 3600e9}, {"hour", 3600e9}};
    for (const auto& [name, length_ns] : units) {
        if (equal_ignoring_case(unit, name)) return length_ns;
    }
    return 0;
}

std::uint64_t parse_number(std::string_view flag, const std::string& text, std::uint64_t least,
                           std::uint64_t most) {
    const auto value = lower_case(text).starts_with("0x")
                           ? as_number<std::uint64_t>(text.substr(2), 16)
                           : as_number<std::uint64_t>(text);
    if (value && *value >= least && *value <= most) return *value;
    throw SyntaxError(fmt::format("{} takes a whole number from {} to {}, not {}", flag, least,
                                  most, in_quotes(text)));
}

std::string suggestion(std::string_view typed, const Words& names) {
    std::string_view nearest = nearest_name(typed, {names.begin(), names.end()});
    if (nearest.empty() && typed.size() > 2) {
        const auto longer = std::ranges::find_if(
            names, [&](const std::string& name) { return name.starts_with(typed); });
        if (longer != names.end()) nearest = *longer;
    }
    return nearest.empty() ? "" : fmt::format("; did you mean '{}'?", nearest);
}

}  // namespace warpwave::options
