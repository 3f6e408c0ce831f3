#pragma once

#include <rocprofiler-sdk/device_counting_service.h>

#include "sdk/buffer.hpp"
#include "sdk/counter_configs.hpp"

namespace warpwave::sdk {

class ToolContext;

// A context's wish to count or stream one whole agent.
struct DeviceService {
    AgentId agent{};
    bool is_streamed = false;
    Buffer* buffer = nullptr;
    rocprofiler_device_counting_service_cb_t choose = nullptr;
    void* data = nullptr;
    ToolConfig fixed_config;  // in place of `choose`

    // Asks the tool. There is no config if the agent is to be skipped.
    ToolConfig config_for(ToolContext& context) const;
};

}  // namespace warpwave::sdk
