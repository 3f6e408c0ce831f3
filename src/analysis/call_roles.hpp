#pragma once

#include <cstdint>
#include <string_view>

#include "records/events.hpp"

namespace warpwave::analysis {

// What a function does, as far as a diagnosis cares.
enum class CallRole : std::uint8_t { other, launches, copies, waits, reads_timer, compiles };

CallRole role_of(records::Api api, std::string_view function);

// Whether a range or kernel of this name is where ranks wait for each other.
bool is_collective(std::string_view name);

}  // namespace warpwave::analysis
