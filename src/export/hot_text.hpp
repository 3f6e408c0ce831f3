#pragma once

#include <string>
#include <string_view>

#include "analysis/hot_spots.hpp"
#include "base/kernel_names.hpp"

// The parts of a summary that show hot spots.
namespace warpwave::exports {

// The hottest lines, or else functions, and the hottest instructions if most have no line.
std::string hot_tables(const analysis::HotSpots& spots);

// The hottest lines of the hottest functions, among their neighbours.
std::string source_excerpts(const analysis::HotSpots& spots);

// Every function whose name has the pattern, with the instructions under their lines.
std::string annotated_functions(const analysis::HotSpots& spots, const NamePattern& pattern);

// What the three have in common.
constexpr std::size_t hot_text_width = 100;
std::string share_text(std::uint64_t part, std::uint64_t whole);            // 12.5%
std::string stall_text(const analysis::Weight& weight, std::size_t width);  // waitcnt 80%
std::string offset_text(const analysis::HotInstruction& instruction);       // +0x1a0

}  // namespace warpwave::exports
