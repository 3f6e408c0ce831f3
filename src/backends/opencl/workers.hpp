#pragma once

#include <sys/types.h>

#include <csignal>
#include <ctime>
#include <functional>
#include <string>
#include <vector>

#include "backends/opencl/dispatch.hpp"

// The threads on which a CPU device runs its kernels.
namespace warpwave::opencl {

struct Worker {
    pid_t thread = 0;
    clockid_t cpu_clock{};
    std::string folder;  // in /proc, which may number threads otherwise
    sigset_t blocked_signals{};
};

struct Workers {
    std::vector<Worker> all;
    // Whether a worker itself runs a command's callbacks, before it goes on. PoCL 7 has another
    // thread for that.
    bool run_callbacks = false;
};

// No function of OpenCL tells them, and threads that appear as the runtime starts may be the
// program's. So `count` native kernels wait for each other, which takes every worker, and each says
// where it runs. Throws a Refusal if they do not meet within the stall limit, or 5 s if that is
// more. Each does the errand, if there is one.
Workers call_the_roll(cl_device_id device, std::size_t count, std::function<void()> errand = {});

// Whether the runtime ran a callback of that on the calling thread.
bool this_thread_runs_callbacks();

}  // namespace warpwave::opencl
