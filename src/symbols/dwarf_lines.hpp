#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "symbols/image.hpp"
#include "symbols/position.hpp"

namespace warpwave::symbols {

// The first call loads it.
bool has_libdw();

// One position for each address; those must be sorted. It needs libdw, which opens no file for
// this. Throws an Error if the debugging information is unreadable.
std::vector<Position> find_positions(const Image& image, std::span<const std::uint64_t> addresses);

}  // namespace warpwave::symbols
