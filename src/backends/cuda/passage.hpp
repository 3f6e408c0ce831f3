#pragma once

#include <cupti.h>

#include <memory>
#include <optional>

#include "backends/cuda/counting_device.hpp"
#include "backends/cuda/functions.hpp"
#include "backends/cuda/kernel_tracing.hpp"
#include "backends/cuda/snapshot.hpp"
#include "base/thread.hpp"
#include "services/counting/launch.hpp"

namespace warpwave::cuda {

// Takes one driver call past the counting services, from its ENTER callback to its EXIT. Only a
// process with a counting client has these.
//
// Nothing on the GPU can hold work back, so it is the calling thread that waits for its turn.
// Copies and fills take turns too, because they would be counted with the kernel whose range is
// open.
class Passage final : private counters::Replayer {
  public:
    // Runs tools' code.
    Passage(Role role, CUpti_CallbackId function, const CUpti_CallbackData& call,
            runtime::Submission& submission);

    // The last thing before the driver does the work, and the first thing after.
    void enter();
    void leave(bool has_succeeded);

  private:
    void begin_run(const std::shared_ptr<counters::Job>& job);
    void run_alone(bool is_first_run);
    void end_run(bool is_launched);

    void save() override;
    bool await_run() override;
    void restore() override;
    void run_again(const std::shared_ptr<counters::Job>& job) override;

    const NoCancellation no_cancellation_;
    const counters::NoReplay no_replay_;
    const CUpti_CallbackId function_;
    const CUpti_CallbackData call_;
    const AgentId agent_;
    CountingDevice& device_;

    std::optional<Snapshot> snapshot_;
    std::optional<counters::Launch> launch_;
    std::optional<counters::Turn> turn_;  // of work that has no job

    // Of the current run.
    std::shared_ptr<counters::Job> job_;
    std::uint32_t runs_left_ = 0;  // with that job, after this one
    Admission admission_;
    std::optional<KernelTracing> tracing_;
    bool has_run_ = false;
};

}  // namespace warpwave::cuda
