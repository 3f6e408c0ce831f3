#pragma once

#include <cstdint>
#include <optional>

#include "analysis/study.hpp"

namespace warpwave::analysis {

// The time that tracing took from the program's threads, going by the number of records of each
// kind.
struct Overhead {
    enum class Unknown : std::uint8_t {
        kernels_ran_alone,
        kernels_were_sampled,
        runtime_is_not_measured
    };

    double least_ns = 0;  // as in a tight loop
    double most_ns = 0;   // as in a framework, whose other work empties the caches
    double run_ns = 0;    // summed over the processes
    std::optional<Unknown> unknown;
};

Overhead overhead_of(const Study& study);

}  // namespace warpwave::analysis
