#pragma once

#include <cupti.h>

#include <memory>
#include <optional>

#include "backends/cuda/counting_device.hpp"
#include "backends/cuda/functions.hpp"
#include "backends/cuda/instruction_counter.hpp"
#include "backends/cuda/kernel_tracing.hpp"
#include "backends/cuda/replay_batch.hpp"
#include "backends/cuda/snapshot.hpp"
#include "backends/cuda/stopwatch.hpp"
#include "backends/cuda/turns.hpp"
#include "base/thread.hpp"
#include "services/counting/launch.hpp"

namespace warpwave::cuda {

// Takes one driver call past the counting services, from its ENTER callback to its EXIT. Only a
// process with a counting client has these.
//
// Copies and fills take turns too, because they would be counted with the kernel whose range is
// open.
class Passage final : private counters::Replayer {
  public:
    // Runs tools' code.
    Passage(Role role, CUpti_CallbackId function, const CUpti_CallbackData& call,
            runtime::Submission& submission);

    // The last thing before the driver does the work. If CUPTI will have no record of the kernel,
    // this takes the submission and returns a record, to be kept until the call has been left.
    std::shared_ptr<OwnRecord> enter(runtime::Submission& submission);

    // The first thing after.
    void leave(bool has_succeeded);

  private:
    // Shared with the device, which may see the kernel end long after the call.
    struct Run {
        void on_end(bool is_idle);
        void read_instructions(bool is_idle);

        std::shared_ptr<counters::Job> job;
        std::shared_ptr<const void> turn;
        std::optional<Stopwatch> stopwatch;  // unless CUPTI traces the kernel
        std::shared_ptr<OwnRecord> record;
        std::shared_ptr<KernelTracing> tracing;  // it stays off for as long as the counter lives
        std::unique_ptr<InstructionCounter> counter;
    };

    void begin_run(const std::shared_ptr<counters::Job>& job);
    void run_alone(bool is_new_job);
    void take_turn_without_job();
    std::shared_ptr<OwnRecord> record_of(runtime::Submission& submission) const;
    std::shared_ptr<OwnRecord> record_without_times(runtime::Submission& submission);
    void set_tracing(KernelTracing::State state);
    void end_run(bool is_launched);
    void stay_out_of_batch();

    bool join_or_end_batch(bool may_join) override;
    void save() override;
    bool await_run() override;
    void restore() override;
    void run_again(const std::shared_ptr<counters::Job>& job) override;

    const NoCancellation no_cancellation_;
    const counters::NoReplay no_replay_;
    const Role role_;
    const CUpti_CallbackId function_;
    const CUpti_CallbackData call_;
    const AgentId agent_;
    CountingDevice& device_;

    std::uint64_t block_count_ = 0;
    std::unique_ptr<BatchEntry> batch_entry_;
    std::optional<BatchBreak> batch_break_;  // for a kernel that is in no batch
    std::optional<Snapshot> snapshot_;
    std::optional<counters::Launch> launch_;
    Turns turns_;

    std::shared_ptr<counters::Job> job_;
    std::shared_ptr<const void> job_turn_;  // it ends with the last copy
    std::uint32_t runs_left_ = 0;           // with that job, after this one
    bool is_rerun_ = false;
    std::shared_ptr<KernelTracing> tracing_;
    std::shared_ptr<OwnRecord> untimed_record_;  // if tracing is off for another kernel's sake
    std::shared_ptr<Run> run_;                   // if the kernel runs alone
};

}  // namespace warpwave::cuda
