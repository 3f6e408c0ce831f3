#pragma once

#include <rocprofiler-sdk/rocprofiler.h>

#include <cstdio>

#include "programs/scenario.hpp"

inline void print_agents() {
    const auto print = [](rocprofiler_agent_version_t, const void** agents, size_t count, void*) {
        for (size_t index = 0; index < count; ++index) {
            const auto& agent = *static_cast<const rocprofiler_agent_t*>(agents[index]);
            std::fprintf(stderr, "agent %d: %s %d, %u units, waves of %u, %s, %s\n",
                         agent.logical_node_id,
                         agent.type == ROCPROFILER_AGENT_TYPE_CPU ? "CPU" : "GPU",
                         agent.logical_node_type_id, agent.cu_count, agent.wave_front_size,
                         agent.name, agent.product_name);
        }
        return ROCPROFILER_STATUS_SUCCESS;
    };
    CHECK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, print,
                                             sizeof(rocprofiler_agent_t), nullptr));
}
