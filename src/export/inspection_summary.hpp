#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/profile.hpp"
#include "base/kernel_names.hpp"

// What a summary says of the inside of kernels.
namespace warpwave::exports {

// How kernels were looked into, and their hot spots. With a pattern, the functions that have it are
// annotated in full. Empty if nothing was looked into.
std::string inspection_summary(const analysis::Profile& profile,
                               const std::optional<NamePattern>& annotated);

// One sentence for each result that is missing although no record was lost.
std::vector<std::string> inspection_warnings(const analysis::Profile& profile);

// One sentence for each thing that would show more.
std::vector<std::string> inspection_notes(const analysis::Profile& profile);

}  // namespace warpwave::exports
