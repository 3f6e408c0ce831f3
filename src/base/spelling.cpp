#include "base/spelling.hpp"

#include <algorithm>
#include <numeric>

namespace warpwave {
namespace {

char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

std::size_t edit_distance(std::string_view one, std::string_view other) {
    std::vector<std::size_t> row(other.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : one) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 1; at < row.size(); ++at) {
            const std::size_t replaced = diagonal + (lower(letter) != lower(other[at - 1]));
            diagonal = row[at];
            row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

bool equal_ignoring_case(std::string_view one, std::string_view other) {
    return std::ranges::equal(one, other, {}, lower, lower);
}

std::string lower_case(std::string text) {
    for (char& letter : text) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return text;
}

std::string upper_case(std::string text) {
    for (char& letter : text) {
        if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
    }
    return text;
}

std::string_view nearest_name(std::string_view typed, const std::vector<std::string_view>& names) {
    std::string_view nearest;
    std::size_t to_beat = std::min<std::size_t>(typed.size() / 3, 6) + 1;
    const auto consider = [&](std::string_view name, std::string_view compared) {
        const auto [shorter, longer] = std::minmax({typed.size(), compared.size()});
        if (longer - shorter >= to_beat) return;
        if (const std::size_t distance = edit_distance(typed, compared); distance < to_beat) {
            to_beat = distance;
            nearest = name;
        }
    };
    for (const std::string_view name : names) consider(name, name);
    // A suffix such as ".sum" may have been left out.
    for (const std::string_view name : names) {
        if (const std::size_t dot = name.find('.'); dot != std::string_view::npos) {
            consider(name, name.substr(0, dot));
        }
    }
    return nearest;
}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t max_bytes = 160;
    std::size_t size = std::min(text.size(), max_bytes);
    while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
    std::string shown(text.substr(0, size));
    std::ranges::replace_if(
        shown, [](unsigned char each) { return each < ' '; }, ' ');
    return "'" + shown + (size < text.size() ? "...'" : "'");
}

}  // namespace warpwave
