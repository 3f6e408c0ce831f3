#pragma once

#include <atomic>

// What this module does for tools, besides reporting events.
namespace warpwave::opencl {

inline std::atomic<bool> layer_is_started{false};
inline std::atomic<bool> runtime_is_in_use{false};  // by the program

// While this is set, the thread's calls are ours, made through the loader to start it.
inline constinit thread_local bool is_starting_loader = false;

// Call this before each of the program's calls that can be its first.
void announce_runtime();

}  // namespace warpwave::opencl
