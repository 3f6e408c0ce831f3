#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trace/catalog.hpp"

namespace warpwave::analysis {

// One process in one pass.
struct PassTrace {
    std::size_t pass = 0;  // from 1, for messages
    std::string path;
};

// Writes the counters of reruns as one trace, laid out as a kernel replay would have left it.
//
// Launches are the same if their kernel, agent, iteration and shape are. The traces are read side
// by side, and a launch that finds no partner while `window_bytes` of results wait is a dispatch of
// its own. The trace has a warning if there is such a launch, and the notices and losses of all.
trace::Catalog merge_passes(const std::vector<PassTrace>& passes,
                            const std::vector<records::Notice>& notices, const std::string& path,
                            std::size_t window_bytes = 128 << 20);

}  // namespace warpwave::analysis
