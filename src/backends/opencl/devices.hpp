#pragma once

#include "backends/opencl/device_clock.hpp"
#include "backends/opencl/dispatch.hpp"
#include "base/ids.hpp"

namespace warpwave::opencl {

class CpuSource;
class SampledPool;

struct Device {
    AgentId agent{};
    CpuSource* cpu_source = nullptr;      // if it is a CPU
    SampledPool* sampled_pool = nullptr;  // if it can be sampled
    bool is_simulated = false;            // by Oclgrind
    DeviceClock clock;
};

// The first use of a platform makes agents of all its devices, so that their numbers do not depend
// on which ones the program uses. A sub-device counts as its parent.
Device& device_of(cl_device_id handle);

// The agent that a context's memory is attributed to: that of its first device.
AgentId agent_of(cl_context context);

}  // namespace warpwave::opencl
