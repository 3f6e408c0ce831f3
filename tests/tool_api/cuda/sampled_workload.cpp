#include "tool_api/sampling/sampled_workload.hpp"

#include "gpu/programs/busy_module.hpp"
#include "tool_api/cuda/handles.hpp"

// The host comes first, and then CUDA's devices in their order.
KnownSampling known_sampling() { return {.agent = list_agents().at(1)->id, .interval = 1 << 18}; }

BusyProgram build_busy(const Workload& /*workload*/) {
    const BusyModule busy;
    return {[busy](const Workload& workload) { busy.launch(workload.handles().stream); },
            [busy] { busy.unload(); }};
}
