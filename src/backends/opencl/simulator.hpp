#pragma once

#include "backends/opencl/runs.hpp"

// What is counted and traced on Oclgrind, through our plug-in. That is loaded when first wanted.
namespace warpwave::opencl {

bool is_oclgrind(cl_device_id device);

// Gives the agent its counters and probes.
void add_simulator(AgentId agent);

// In place of start_run(). The kernel runs when it would have anyway, and needs no gate.
Run start_simulated_run(const LaunchCall& call, Queue& queue,
                        const std::shared_ptr<counters::Job>& job);

// Call these as a context or a queue has been made, and the last before Oclgrind may run anything.
void note_new_context(cl_context context) noexcept;
void note_new_simulated_queue() noexcept;
void attach_plugin() noexcept;

void forget_simulated_runs_in_child();

}  // namespace warpwave::opencl
