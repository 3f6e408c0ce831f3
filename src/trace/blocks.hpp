#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpwave::trace {

// Whether a block can have this many compressed bytes.
bool is_block_length(std::uint32_t length);

// Throws an Error if the block is damaged.
void decompress_block(std::string_view compressed, std::string& contents);

}  // namespace warpwave::trace
