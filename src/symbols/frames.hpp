#pragma once

#include "symbols/object_resolver.hpp"

namespace warpwave::symbols {

// For the collector, as it opens the programs and libraries that the frames name. Defines again
// each native frame whose function or line it finds.
void resolve_frames(const std::string& trace_path, const Define& define);

}  // namespace warpwave::symbols
