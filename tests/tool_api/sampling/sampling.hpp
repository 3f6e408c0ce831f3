#pragma once

#include <rocprofiler-sdk/pc_sampling.h>

#include <set>

#include "tool_api/listener.hpp"

using SamplingConfigurations = std::vector<rocprofiler_pc_sampling_configuration_t>;

// Empty if the query fails.
SamplingConfigurations configurations_of(rocprofiler_agent_id_t agent,
                                         rocprofiler_status_t* status = nullptr);

// What the two kinds of sample have in common.
struct Sample {
    uint32_t kind = 0;
    rocprofiler_pc_t pc{};
    uint64_t timestamp = 0;
    uint64_t dispatch_id = 0;
    uint64_t id = 0;
    uint64_t external = 0;
    rocprofiler_pc_sampling_hw_id_v0_t hardware{};
    bool follows_retirement = false;  // of its id
};
using Samples = std::vector<Sample>;

// A context that samples, and has kernel records and retirements in the same buffer. Set it up in a
// Tool's initialize function.
class Sampling {
  public:
    Sampling& in_buffer(BufferShape shape = {});

    // With the agent's first configuration.
    rocprofiler_status_t try_agent(rocprofiler_agent_id_t agent, uint64_t interval, int flags = 0);

    rocprofiler_context_id_t context();
    rocprofiler_buffer_id_t buffer();

    void start();
    void stop();
    void flush();

    // Flushes until so many kernels have been recorded, and their ids have retired.
    void await_kernels(size_t count);

    Samples samples() const;
    std::vector<KernelRecord> kernels() const;
    uint64_t drop_count() const { return drop_count_; }

  private:
    void take(const rocprofiler_record_header_t& header);

    rocprofiler_context_id_t context_{};
    rocprofiler_buffer_id_t buffer_{};
    std::atomic<uint64_t> drop_count_{0};

    mutable std::mutex mutex_;
    Samples samples_;
    std::vector<KernelRecord> kernels_;
    std::set<uint64_t> retired_;
};
