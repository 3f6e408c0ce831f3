#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// The constants of the .wwt format, which docs/trace-format.md describes.
namespace warpwave::trace {

constexpr std::string_view magic{"WWTRACE\n"};
constexpr std::uint32_t format_version = 1;
constexpr std::size_t header_bytes = magic.size() + sizeof format_version;

constexpr std::uint64_t definitions_block = 0;
constexpr std::uint64_t first_event_block = 1;  // plus the event kind

// Limits that let a reader refuse a damaged block before it allocates for it.
constexpr std::size_t max_block_bytes = 16 << 20;
constexpr std::size_t max_block_records = 1 << 16;

}  // namespace warpwave::trace
