#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "records/run_folder.hpp"

namespace warpwave::runtime {

struct Phase {
    static constexpr std::uint64_t never = std::numeric_limits<std::uint64_t>::max();

    bool is_on = false;
    std::uint64_t end_ns = never;
};

// Both times count from the beginning of the first delay.
Phase phase_at(std::span<const records::CollectionPeriod> periods, std::uint64_t elapsed_ns);

// Calls `set_on` at once, and then from a thread at each change, also in forked children.
void follow_collection_periods(void (*set_on)(bool));

}  // namespace warpwave::runtime
