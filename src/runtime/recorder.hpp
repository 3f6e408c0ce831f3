#pragma once

#include <string>

#include "runtime/context.hpp"

// The recorder is the subscriber that appends every record to this process's stream.
namespace warpwave::runtime {

bool collector_is_alive(const std::string& run_folder);

Subscriber& start_recorder(const std::string& run_folder);

// Forgets the parent's stream. The child opens its own when it first has something to record.
void restart_recorder_in_child();

}  // namespace warpwave::runtime
