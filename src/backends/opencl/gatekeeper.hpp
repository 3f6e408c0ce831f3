#pragma once

#include <functional>

// A thread of ours that lets held kernels go, whatever the program's threads are doing. Since all
// of them wait for it, its tasks must not wait for a kernel or for a tool.
namespace warpwave::opencl {

// Call it before the others, where a tool's code can run. Throws if it cannot.
void start_gatekeeper();

// Safe under any lock.
void ask_gatekeeper(std::function<void()> task);

// Likewise, for a task that is to run some milliseconds from now.
void ask_gatekeeper_later(std::function<void()> task);

void forget_gatekeeper_in_child();

}  // namespace warpwave::opencl
