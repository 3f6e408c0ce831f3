#pragma once

#include "backends/opencl/queue.hpp"

// PC sampling on PoCL's CPU device, as the rest of the layer sees it.
namespace warpwave::opencl {

struct SampledLaunch;

// Call it as a CPU device is defined. Null if it cannot be sampled.
SampledPool* add_sampling_source(AgentId agent, cl_device_id device, CpuSource& source);

// Call it for each new queue.
void prepare_sampling(const Queue& queue);

// A kernel or command buffer, from just before its enqueue until it is recorded. Destroy it with no
// lock held.
class SampledCommand {
  public:
    // Null unless the queue's workers are sampled. The kernel is null for a command buffer.
    static std::shared_ptr<SampledCommand> begin(const runtime::Submission& submission,
                                                 const Queue& queue, const Contents& contents,
                                                 cl_kernel kernel) noexcept;

    SampledCommand(SampledPool& pool, std::shared_ptr<SampledLaunch> launch, cl_kernel kernel);
    SampledCommand(const SampledCommand&) = delete;
    SampledCommand& operator=(const SampledCommand&) = delete;
    ~SampledCommand();

    // Its event will be that of a replay's last pass, and its record that of the first.
    void give_up_samples();

    // It has been added to its queue, or never will be.
    void end_submission();

    // From its device times to the host's clock. An estimate would misplace its samples among
    // those of other launches.
    std::int64_t clock_offset_ns() const;

    // Those of its record, and the offset that they were made with. A failed command has none.
    void set_times(const records::DeviceWork& times, std::int64_t offset_ns);

    // It claims its samples.
    void conclude(std::uint64_t noticed_ns);

    const std::shared_ptr<SampledLaunch>& launch() const { return launch_; }

  private:
    SampledPool& pool_;
    const std::shared_ptr<SampledLaunch> launch_;
    std::optional<std::uint64_t> began_ns_;  // while it is being submitted
    std::optional<Times> raw_ns_;
    bool is_concluded_ = false;
    OwnedProgram program_;
};

// These run tools' code. The second and third wait for a thread that is delivering.
void deliver_samples_after_wait();
void flush_samples();
void finish_sampling();

void forget_samples_in_child();

}  // namespace warpwave::opencl
