#pragma once

#include "backends/opencl/queue.hpp"

// Collects the commands that the program leaves in flight and never waits for.
namespace warpwave::opencl {

// Makes sure that those in flight when the program exits are waited for and recorded.
// Cheap enough to call with each command.
void arm_exit_drain();

// The wait that it arms. Only the first call does anything.
void wait_at_exit();

// Our events keep a released queue and its context alive, so a thread of ours polls for as long as
// such a queue is busy. Otherwise the program's destructor callbacks might never run.
void watch_released_queues();

// For tools, which may ask at any moment, also one at which the runtime must be left alone.
void collect_stragglers(Queue::Effort effort);
void await_stragglers(bool is_at_exit);

// Whether the runtime's own exit handlers may have run.
bool runtime_may_be_gone();

// Whether this thread may ask about events: it is not inside the runtime, holding their locks.
bool may_ask_runtime();

// Counts the user events that the program has yet to set. Commands behind one may never finish.
void count_unset_user_events(int change);
bool has_unset_user_events();

void forget_stragglers_in_child();

}  // namespace warpwave::opencl
