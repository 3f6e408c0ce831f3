#pragma once

#include "cli/plan/profile_command.hpp"

// Both give the exit status.
namespace warpwave::cli {

// warpwave [flags] -- program
int profile(const ProfilePlan& plan);

// warpwave --pid PID
int attach(ProfileCommand command);

}  // namespace warpwave::cli
