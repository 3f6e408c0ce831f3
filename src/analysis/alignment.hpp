#pragma once

#include <string>
#include <vector>

#include "analysis/source.hpp"

namespace warpwave::analysis {

// Shifts all to the clock of the first, or of the earliest if times would become negative. Returns
// sentences that say how good that is.
std::vector<std::string> align(std::vector<Source>& sources);

}  // namespace warpwave::analysis
