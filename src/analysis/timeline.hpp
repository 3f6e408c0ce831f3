#pragma once

#include <string>
#include <vector>

#include "analysis/source.hpp"

namespace warpwave::analysis {

// The traces of a job on one clock.
struct Timeline {
    std::vector<Source> sources;       // by rank, then host, then pid; never empty
    std::vector<std::string> remarks;  // missing and killed ranks, and how good the alignment is
};

// A folder stands for the traces in it. Throws an Error if one of them is no trace.
Timeline open_timeline(const std::vector<std::string>& paths);

// The path itself, or the traces in that folder. Throws an Error if a folder has none.
std::vector<std::string> traces_at(const std::string& path);

// Orders, labels and aligns them. The same trace twice counts once.
Timeline make_timeline(std::vector<Source> sources);

// Such as "killed by signal 9", "cut off" or "exit status 0".
std::string ending_text(const trace::Catalog& catalog);

}  // namespace warpwave::analysis
