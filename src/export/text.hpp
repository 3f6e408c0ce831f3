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

// Replaces control characters and what is not UTF-8, so that a name cannot break a table or command
// the terminal.
std::string printable(std::string_view text);

// Likewise for a line of source, whose tabs become blanks.
std::string printable_source(std::string_view line);

// The number of characters in printable text.
std::size_t width_of(std::string_view text);

std::string without_trailing_blanks(std::string text);

// Cuts text that is longer than `width` bytes, between characters, and marks the cut.
std::string shortened(std::string_view text, std::size_t width);

}  // namespace warpwave::exports
