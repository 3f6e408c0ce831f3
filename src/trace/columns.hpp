#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "records/events.hpp"

// Stores events field by field. Like values side by side are small differences, and compress well.
namespace warpwave::trace {

// Appends the columns of `events`, which must not be empty.
void encode_columns(const records::Schema& schema, std::span<const std::byte> events,
                    std::string& out);

// Fills `events`. Fields without a column are left as they are, and surplus columns are ignored.
// Throws an Error if the bytes are malformed.
void decode_columns(const records::Schema& schema, std::string_view in,
                    std::span<std::byte> events);

}  // namespace warpwave::trace
