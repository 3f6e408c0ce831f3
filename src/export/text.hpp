#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// Numbers and names for people to read. None depends on the locale.
namespace warpwave::exports {

std::string with_separators(std::uint64_t count);  // 20,002
std::string duration_text(double duration_ns);     // 1.25 ms
std::string size_text(std::uint64_t size_bytes);   // 4.00 KiB
std::string rate_text(double bytes_per_s);         // 12.5 GB/s

// Replaces control characters and what is not UTF-8, so that a name cannot break a table or command
// the terminal.
std::string printable(std::string_view text);

// Likewise for a line of source, whose tabs become blanks.
std::string printable_source(std::string_view line);

// The number of characters in printable text.
std::size_t width_of(std::string_view text);

std::string without_trailing_blanks(std::string text);

// "1 launch" or "20,002 launches".
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural);

// Breaks each line that is too long between words. What follows a break is indented like its line,
// and by `hanging` more.
std::string wrapped(std::string_view text, std::size_t width, std::size_t hanging = 0);

// What a text has to fit, in characters. 0 for no limit.
struct Screen {
    std::size_t width = 0;
    std::size_t height = 0;
};

// Wraps it if the screen has a width.
inline std::string fitted(const std::string& text, const Screen& screen) {
    return screen.width > 0 ? wrapped(text, screen.width, 2) : text;
}

// Cuts text that is longer than `width` bytes, between characters, and marks the cut.
std::string shortened(std::string_view text, std::size_t width);

}  // namespace warpwave::exports
