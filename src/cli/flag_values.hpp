#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/process.hpp"

// For reading what the user wrote after a flag.
namespace warpwave::cli {

inline std::string lower_case(std::string text) {
    for (char& letter : text) letter = static_cast<char>(tolower(letter));
    return text;
}

// Blanks separate too.
inline std::vector<std::string> pieces_of(const std::vector<std::string>& words,
                                          std::string_view separators) {
    std::string joined;
    for (const std::string& word : words) joined += word + " ";
    const auto separates = [&](char letter) {
        return isspace(letter) != 0 || separators.find(letter) != std::string_view::npos;
    };
    std::ranges::replace_if(joined, separates, ' ');
    return split(joined, ' ');
}

template <typename Number>
std::optional<Number> as_number(std::string_view text, int base = 10) {
    Number value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace warpwave::cli
