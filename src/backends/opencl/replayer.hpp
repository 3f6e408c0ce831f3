#pragma once

#include <optional>

#include "backends/opencl/runs.hpp"
#include "backends/opencl/snapshot.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::opencl {

// Repeats the program's own call, which has not returned yet. So the program can be given the event
// of the last run.
class Replayer final : public counters::Replayer {
  public:
    Replayer(const LaunchCall& call, Queue& queue, Run& latest)
        : call_(call), queue_(queue), latest_(latest) {}

    // The first run, and for most kernels the only one.
    void run(const std::shared_ptr<counters::Job>& job);

    void prepare() override;
    void save() override;
    bool await_run() override;
    void restore() override { snapshot_->restore(); }
    void run_again(const std::shared_ptr<counters::Job>& job) override;

  private:
    void await_earlier_work(const std::function<void()>& while_waiting) const;
    Times times_of_latest() const;

    const LaunchCall& call_;
    Queue& queue_;
    Run& latest_;
    std::shared_ptr<counters::Job> job_;
    std::optional<Times> first_pass_ns_;
    std::optional<Snapshot> snapshot_;
};

}  // namespace warpwave::opencl
