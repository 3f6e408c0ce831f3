#include "export/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <initializer_list>

namespace warpwave::exports {
namespace {

// Three significant digits, in the largest unit that gives at least 1.
std::string scaled(double value, double step, std::initializer_list<std::string_view> units) {
    const std::string_view* unit = units.begin();
    for (; value >= step - 0.5 && unit + 1 != units.end(); ++unit) value /= step;
    const bool is_whole = unit == units.begin() || value >= 99.95;
    return fmt::format("{:.{}f} {}", value, is_whole ? 0 : value >= 9.995 ? 1 : 2, *unit);
}

bool is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

// The bytes of the first character, or 0 if it is malformed or would command a terminal.
std::size_t printable_length(std::string_view text) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::size_t length = std::countl_one(first);
    if (length == 0) return first >= 0x20 && first != 0x7f ? 1 : 0;
    if (length == 1 || length > std::min<std::size_t>(text.size(), 4)) return 0;
    std::uint32_t code = first & (0x7f >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if (!is_continuation(byte)) return 0;
        code = code << 6 | (byte & 0x3f);
    }
    const auto is_between = [&](std::uint32_t low, std::uint32_t high) {
        return code >= low && code <= high;
    };
    const bool is_shortest_form = code >= (length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000);
    const bool steers_text = is_between(0x2028, 0x202e) || is_between(0x2066, 0x2069);
    const bool is_character = code <= 0x10ffff && !is_between(0xd800, 0xdfff);
    return is_shortest_form && is_character && !steers_text ? length : 0;
}

// Not within a sum of the completeness line.
std::size_t last_break(std::string_view line, std::size_t room) {
    const std::size_t clause = line.rfind("; ", room - 1);
    const bool is_sum = clause != line.npos && line.find(" = ", clause) != line.npos;
    return is_sum ? clause + 1 : line.rfind(' ', room);
}

}  // namespace

std::string with_separators(std::uint64_t count) {
    std::string digits = std::to_string(count);
    for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
    return digits;
}

std::string duration_text(double duration_ns) {
    return scaled(duration_ns, 1000, {"ns", "us", "ms", "s"});
}

std::string size_text(std::uint64_t size_bytes) {
    return scaled(static_cast<double>(size_bytes), 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string rate_text(double bytes_per_s) {
    return scaled(bytes_per_s, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::size_t length = printable_length(text);
        result += length > 0 ? text.substr(0, length) : "?";
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result;
}

std::string printable_source(std::string_view line) {
    constexpr std::size_t tab_width = 4;
    std::string result;
    for (auto tab = line.find('\t'); tab != std::string_view::npos; tab = line.find('\t')) {
        const std::string piece = printable(line.substr(0, tab));
        result.append(piece).append(tab_width - width_of(piece) % tab_width, ' ');
        line.remove_prefix(tab + 1);
    }
    return result + printable(line);
}

std::size_t width_of(std::string_view text) {
    return text.size() - std::ranges::count_if(text, is_continuation);
}

std::string without_trailing_blanks(std::string text) {
    text.erase(text.find_last_not_of(' ') + 1);
    return text;
}

std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
    return fmt::format("{} {}", with_separators(count), count == 1 ? singular : plural);
}

std::string wrapped(std::string_view text, std::size_t width, std::size_t hanging) {
    std::string result;
    while (!text.empty()) {
        std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
        text.remove_prefix(line.size());
        const std::size_t lead = std::min(line.find_first_not_of(' '), line.size());
        const std::size_t indent = std::min(lead + hanging, width / 2);
        for (std::size_t room = width; width_of(line) > room + 1; room = width - indent) {
            std::size_t blank = last_break(line, room);
            if (blank == std::string_view::npos || blank < lead) blank = line.find(' ', room);
            if (blank == std::string_view::npos) break;
            result.append(line.substr(0, blank)).append("\n").append(indent, ' ');
            line.remove_prefix(blank + 1);
        }
        result += line;
    }
    return result;
}

std::string shortened(std::string_view text, std::size_t width) {
    constexpr std::string_view mark = "...";
    if (text.size() <= width) return std::string(text);
    std::size_t kept = width - mark.size();
    while (kept > 0 && is_continuation(text[kept])) --kept;
    return std::string(text.substr(0, kept)).append(mark);
}

}  // namespace warpwave::exports
