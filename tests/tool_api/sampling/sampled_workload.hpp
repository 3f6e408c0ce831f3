#pragma once

#include "tool_api/workload.hpp"

// What the sampling cases ask of a runtime, besides these members of Workload: the constructor,
// with_new_queue, finish and agent.

struct KnownSampling {
    // It can be called inside a tool's initialize function.
    rocprofiler_agent_id_t agent{};

    // For the agent's first configuration. It gives a busy kernel tens of samples, or thousands.
    uint64_t interval = 0;
    bool has_times = false;
};
KnownSampling known_sampling();

// A program of its own, whose one kernel keeps the device busy for 10 ms or more.
struct BusyProgram {
    std::function<void(const Workload&)> launch;  // does not wait
    Action release;                               // unloads it
};
BusyProgram build_busy(const Workload& workload);
