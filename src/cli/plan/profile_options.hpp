#pragma once

#include "cli/plan/profile_command.hpp"

namespace warpwave::cli {

// Throws a UsageError, which names the line or variable that a bad value came from.
ProfileCommand resolve_profile(const options::Values& given, bool is_drop_in);

}  // namespace warpwave::cli
