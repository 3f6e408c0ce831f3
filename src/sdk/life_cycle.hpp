#pragma once

#include "sdk/client.hpp"

namespace warpwave::sdk {

// Numbered as rocprofiler_is_initialized and _is_finalized report them.
enum class Progress : int { not_begun = 0, in_progress = -1, done = 1 };

// initialization.cpp

Progress initialization();

// The tool whose configure or initialize function is running, or null.
Client* client_being_set_up();

// Finds and initializes the tools, unless one has been found before.
void start_tools();

void forget_initialization_in_child();

// finalization.cpp

// Of all tools together.
Progress finalization();

void finalize_client(rocprofiler_client_id_t id);
void finalize_at_exit();

void forget_finalization_in_child();

}  // namespace warpwave::sdk
