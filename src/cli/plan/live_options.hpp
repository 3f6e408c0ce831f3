#pragma once

#include "cli/plan/profile_command.hpp"

namespace warpwave::cli {

// What --start-paused, --pid and the flight recorder's flags mean. The rest of the command must be
// resolved already. Throws a UsageError.
void resolve_live_control(ProfileCommand& command);

}  // namespace warpwave::cli
