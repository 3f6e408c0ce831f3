#pragma once

#include <string>

#include "analysis/naming.hpp"
#include "analysis/timeline.hpp"

namespace warpwave::exports::html {

// One page of under 20 MB that needs no other file.
std::string report(const analysis::Timeline& timeline, const analysis::Naming& naming);

}  // namespace warpwave::exports::html
