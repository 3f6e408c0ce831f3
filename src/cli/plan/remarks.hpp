#pragma once

#include "cli/plan/profile_command.hpp"

namespace warpwave::cli {

// For flags that will have no effect. Throws a UsageError where rocprofv3 refuses an idle run.
void add_remarks(ProfileCommand& command);

}  // namespace warpwave::cli
