#pragma once

#include "backends/amd/functions.hpp"
#include "runtime/tools.hpp"

// HIP as distributions build it hands over no table. Its exported functions are bound to our own
// instead, which call through tables like those of AMD's builds.
namespace warpwave::amd {

// Does nothing unless such a HIP has been loaded since the last time. Gives whether it has.
bool bind_loaded_hip();

bool is_hip_bound();

struct HipTable {
    std::size_t size_bytes;
    std::array<void*, most_functions> entries;
};

// By family.
inline constinit std::array<HipTable, 2> bound_hip_tables{};
inline constinit runtime::FirstUse first_use_of_bound_hip;

void announce_bound_hip() noexcept;

inline void* bound_hip_function(Family family, std::uint16_t operation) {
    if (!first_use_of_bound_hip.is_over()) [[unlikely]] {
        announce_bound_hip();
    }
    return bound_hip_tables[number(family)].entries[operation];
}

}  // namespace warpwave::amd
