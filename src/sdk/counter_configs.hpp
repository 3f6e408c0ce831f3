#pragma once

#include <rocprofiler-sdk/fwd.h>

#include <memory>

#include "services/catalogue/config.hpp"

namespace warpwave::sdk {

// What a tool's config handle stands for. Work keeps a copy, so the handle can go at any time.
struct ToolConfig {
    std::shared_ptr<const counters::Config> config;  // null if the handle is unknown
    std::uint64_t interval_ns = 0;                   // 0 unless it was made for SPM
};

ToolConfig find_config(rocprofiler_counter_config_id_t id);

// These throw a Refusal.
AgentId known_agent(rocprofiler_agent_id_t id);
std::uint64_t checked_interval_ns(AgentId agent, std::uint64_t interval_ns);

}  // namespace warpwave::sdk
