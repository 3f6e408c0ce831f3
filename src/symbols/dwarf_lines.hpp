#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "symbols/image.hpp"
#include "symbols/position.hpp"

namespace warpwave::symbols {

// The first call loads it.
bool has_libdw();

// For each address, its position and those of the calls that it was inlined at, innermost first.
// The addresses must be sorted. It needs libdw, which opens no file for
// this. Throws an Error if the debugging information is unreadable.
std::vector<std::vector<Position>> find_positions(const Image& image,
                                                  std::span<const std::uint64_t> addresses);

}  // namespace warpwave::symbols
