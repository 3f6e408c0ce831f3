#pragma once

#include <string>
#include <vector>

#include "analysis/study.hpp"

namespace warpwave::exports {

// Its texts hold names from the trace, as they are.
struct Finding {
    std::string_view kind;  // for scripts
    std::string title;
    std::uint64_t at_stake_ns = 0;  // summed over the devices; the most that a remedy could save
    std::string evidence;
    std::string next_step;
    std::string subject;  // the kernel, call, range or process that it is about, if there is one

    // The worst instance, on the timeline's clock. Both are 0 if it has no one place.
    std::uint64_t example_start_ns = 0;
    std::uint64_t example_ns = 0;

    double percent = 0;  // of the devices' time
};

// Those that matter, with the most at stake first.
std::vector<Finding> findings_of(const analysis::Study& study);

// What a reader of those should know, as sentences.
std::vector<std::string> caveats_of(const analysis::Activity& activity);

}  // namespace warpwave::exports
