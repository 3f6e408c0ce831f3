#pragma once

#include "backends/amd/packet.hpp"
#include "backends/amd/sample_parser.hpp"
#include "backends/amd/sampled_runs.hpp"
#include "services/pc_sampling/session.hpp"

// PC sampling, from HSA's side. Each sampled agent has a thread, which flushes ROCr's buffers while
// there are kernels, so that no launch and no completion waits for that.
namespace warpwave::amd {

// It needs no HSA yet.
std::unique_ptr<sampling::Sampler> open_sampler(sampling::Session& session, SampleLayout layout);

// Call it before a queue is made: that is when the driver tells the GPU to give waves their ids.
void prepare_sampling(hsa_agent_t hsa_agent, AgentId agent);

// ROCr 6 clears what follows its buffers in a GPU's fine-grained memory, so they must be there
// first.
void prepare_sampling_before_allocation(std::uint64_t pool);

// Whether a kernel that is submitted now should be sampled.
bool is_sampling_wanted(AgentId agent);

struct SampledKernel {
    std::shared_ptr<SampledRun> run;  // keep it until the kernel has finished, and tell it so
    Packet marker;                    // goes right behind the kernel's packet
};

// Nothing unless the agent has a sampler. Then kernels whose samples are not wanted are followed
// too, or those could be taken for another's.
std::optional<SampledKernel> follow_for_sampling(hsa_agent_t hsa_agent, AgentId agent,
                                                 const runtime::Submission& submission,
                                                 bool is_wanted);

// Afterwards no sample that was taken before will be delivered.
void settle_samples();

// Likewise, as HSA is about to shut down. Sampling goes on when it has started again.
void end_sampling();

void forget_sampling_in_child();

}  // namespace warpwave::amd
