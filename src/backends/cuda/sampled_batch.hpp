#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "backends/cuda/kernel_batch.hpp"
#include "backends/cuda/sample_windows.hpp"
#include "services/counting/job.hpp"

namespace warpwave::cuda {

// Keeps a device idle before and after each kernel whose counts come from samples. Call it with
// the device's turn.
class IdleGaps {
  public:
    // For work that is not counted so. It costs a load unless a window has been closed.
    void admit_other_work();

    // These give the time. The device must be idle.
    std::uint64_t open_window();
    std::uint64_t close_window();

  private:
    std::atomic<std::uint64_t> gap_ends_ns_{0};
    std::atomic<bool> has_other_work_{true};  // since the last window
};

// Counts kernels by adding up the device's PM samples, which takes a fraction of a range's time.
// The device also counts its blocks, if a pass has room, to show that each sum is one whole
// kernel's.
class SampledBatch final : public KernelBatch<counters::Job> {
  public:
    SampledBatch(const std::shared_ptr<const counters::Program>& wanted, IdleGaps& gaps);

    const counters::Program& program() const override { return *program_; }
    bool is_empty() const override { return kernels_.empty(); }
    bool suits(const CountedRun<counters::Job>& run) const override;
    void open_range(const CountedRun<counters::Job>& run) override;
    void close_range() override;
    void watch_long_kernel() override;
    void decode() override;
    void fail(const std::string& reason) override;

  private:
    struct Kernel {
        CountedRun<counters::Job> run;
        SampleWindow window;
    };

    void keep(std::vector<counters::Sample> samples);
    void deliver(const Kernel& kernel) const;

    std::shared_ptr<const counters::Program> program_;
    IdleGaps& gaps_;
    std::unique_ptr<counters::Stream> stream_;  // while there are kernels
    std::vector<Kernel> kernels_;
    std::vector<counters::Sample> samples_;
};

}  // namespace warpwave::cuda
