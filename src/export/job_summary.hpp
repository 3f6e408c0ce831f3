#pragma once

#include <string>

#include "analysis/profile.hpp"
#include "export/text.hpp"

namespace warpwave::exports {

// A line for each process of the timeline, then where the time of all went, and what each lacks.
std::string job_summary(const analysis::Timeline& timeline, const analysis::Naming& naming,
                        const Screen& screen = {});

// The gaps of every process, with its label if there are several.
std::vector<std::string> gaps(const analysis::Timeline& timeline);

// Of all the traces together.
std::string completeness(const analysis::Timeline& timeline);

}  // namespace warpwave::exports
