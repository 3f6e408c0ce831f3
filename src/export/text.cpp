#include "export/text.hpp"

#include <fmt/core.h>

#include <algorithm>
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

std::string printable(std::string_view text) {
    std::string result(text);
    const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; };
    std::replace_if(result.begin(), result.end(), is_control, '?');
    return result;
}

std::string shortened(std::string_view text, std::size_t width) {
    constexpr std::string_view mark = "...";
    if (text.size() <= width) return std::string(text);
    std::size_t kept = width - mark.size();
    while (kept > 0 && (text[kept] & 0xc0) == 0x80) --kept;  // inside a UTF-8 sequence
    return std::string(text.substr(0, kept)).append(mark);
}

}  // namespace warpwave::exports
