// What the examples in C++ share.
#pragma once

#include <rocprofiler-sdk/rocprofiler.h>

#include <cstdio>
#include <vector>

#define CHECK(call) check(call, #call)

// Unnamed, so that a tool exports none of this to the program.
namespace {

inline bool check(rocprofiler_status_t status, const char* call) {
    if (status == ROCPROFILER_STATUS_SUCCESS) return true;
    std::fprintf(stderr, "error: %s: %s\n", call, rocprofiler_get_status_string(status));
    return false;
}

// Every device that runs kernels has the type GPU.
inline std::vector<rocprofiler_agent_id_t> list_gpus() {
    std::vector<rocprofiler_agent_id_t> gpus;
    const auto keep = [](rocprofiler_agent_version_t, const void** agents, size_t count,
                         void* data) {
        for (size_t index = 0; index < count; ++index) {
            const auto& agent = *static_cast<const rocprofiler_agent_t*>(agents[index]);
            if (agent.type != ROCPROFILER_AGENT_TYPE_GPU) continue;
            static_cast<decltype(gpus)*>(data)->push_back(agent.id);
        }
        return ROCPROFILER_STATUS_SUCCESS;
    };
    CHECK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, keep,
                                             sizeof(rocprofiler_agent_t), &gpus));
    return gpus;
}

}  // namespace
