#pragma once

#include "backends/opencl/queue.hpp"

// Oclgrind has no thread of its own and no locks. It runs commands inside the calls that flush or
// wait, and spins there for as long as one waits for a user event. So we flush only for somebody
// who waits for results, only what can run, and only while no call of the program is under way.
namespace warpwave::opencl {

// Puts itself around the hooks. Call it when a queue of Oclgrind's has been made.
void watch_calls_for_simulator();

// Only such a thread may release Oclgrind's events. No command finishes without one.
bool thread_may_use_simulator();

void collect_simulated(Queue::Effort effort);

// Has a thread of ours run the commands that we follow, if that is possible now. It does not wait,
// so call it again until they have finished.
void run_simulated_commands();

// Whether those cannot be run while this thread waits.
bool simulator_needs_this_thread();

// How many are in flight.
std::size_t simulated_command_count();

void forget_simulator_calls_in_child();

}  // namespace warpwave::opencl
