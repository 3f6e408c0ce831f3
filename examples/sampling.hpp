// What the two examples of device counting share: a context for every GPU, and a timer.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "counting.hpp"

namespace {

// Runs for each agent at each start of the context. An agent that gets no config is skipped.
inline void on_start(rocprofiler_context_id_t context, rocprofiler_agent_id_t agent,
                     rocprofiler_device_counting_agent_cb_t set_config, void* configs) {
    const rocprofiler_counter_config_id_t config = static_cast<Configs*>(configs)->of(agent);
    if (config.handle != 0) CHECK(set_config(context, config));
}

// The buffer may be 0. HSA_NOT_LOADED is no failure: counting then begins when the runtime does.
inline bool start_on_every_gpu(rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer,
                               Configs& configs) {
    for (const rocprofiler_agent_id_t agent : list_gpus()) {
        CHECK(rocprofiler_configure_device_counting_service(context, buffer, agent, on_start,
                                                            &configs));
    }
    const rocprofiler_status_t status = rocprofiler_start_context(context);
    return status == ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED ||
           check(status, "rocprofiler_start_context");
}

// Calls `sample` with 1, 2 and so on, ten times a second, until the context has been stopped.
inline void sample_periodically(std::function<rocprofiler_status_t(uint64_t)> sample) {
    std::thread([sample = std::move(sample)] {
        for (uint64_t number = 1;;) {
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
            const rocprofiler_status_t status = sample(number);
            if (status == ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED) continue;
            const bool is_over = status == ROCPROFILER_STATUS_ERROR_FINALIZED ||
                                 status == ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED;
            if (is_over || !check(status, "rocprofiler_sample_device_counting_service")) return;
            ++number;
        }
    }).detach();
}

}  // namespace
