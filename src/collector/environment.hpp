#pragma once

#include <string>

namespace warpwave::collector {

// Sets the variables through which the runtimes of our children load the back ends, keeping what
// the user had in them. Throws an Error if our own libraries are missing.
void set_up_environment(const std::string& run_folder);

bool has_cuda_backend();

}  // namespace warpwave::collector
