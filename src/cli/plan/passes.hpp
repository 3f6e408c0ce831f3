#pragma once

#include "cli/plan/profile_command.hpp"

namespace warpwave::cli {

// Puts together the flags, the job file and the ROCPROF_* variables. Throws a UsageError.
ProfilePlan plan_passes(const options::Values& flags, bool is_drop_in);

}  // namespace warpwave::cli
