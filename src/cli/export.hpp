#pragma once

#include "cli/common/window.hpp"
#include "export/request.hpp"

namespace warpwave::cli {

// All that `warpwave export` does once the traces are open. Returns the exit status.
int export_timeline(analysis::Timeline& timeline, const exports::Settings& settings,
                    const WindowFlags& window = {});

}  // namespace warpwave::cli
