#pragma once

#include <string>
#include <vector>

// --doctor, which has options of its own.
namespace warpwave::cli {

bool asks_for_doctor(const std::vector<std::string>& words);

// The exit status is 1 if a check failed.
int run_doctor(const std::vector<std::string>& words);

}  // namespace warpwave::cli
