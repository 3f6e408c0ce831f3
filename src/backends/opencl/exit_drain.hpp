#pragma once

namespace warpwave::opencl {

// Makes sure that commands still in flight when the program exits are waited for and recorded.
// Cheap enough to call with each command.
void arm_exit_drain();

// Counts the user events that the program has yet to set. Commands behind one may never finish.
void count_unset_user_events(int change);

}  // namespace warpwave::opencl
