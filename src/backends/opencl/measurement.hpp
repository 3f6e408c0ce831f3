#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "backends/opencl/cpu_source.hpp"
#include "backends/opencl/worker_meter.hpp"
#include "services/counting/job.hpp"

namespace warpwave::opencl {

// Does a job's counting around one run of a kernel. Each step happens once, and none after a later
// one. They call nothing of OpenCL, so they are safe in its callbacks.
class Measurement {
  public:
    // The source is null unless the device is a CPU.
    Measurement(std::shared_ptr<counters::Job> job, CpuSource* source);

    bool is_on_cpu() const { return source_ != nullptr; }

    // The kernel has its turn, and is about to be let go.
    void begin();

    // The runtime has compiled the kernel, if it had to, and starts it.
    void on_running();

    void end();

    // Ends it, and gives the job its reading. The delay is from submission to start.
    void report(std::uint64_t delay_ns, std::uint64_t duration_ns);

    // When begin() and on_running() were done, or 0.
    std::pair<std::uint64_t, std::uint64_t> moments() const { return {begun_ns_, running_ns_}; }

  private:
    enum class Stage : std::uint8_t { held, begun, running, ended, reported };

    void try_to(const auto& act);
    bool includes_other_work(std::uint64_t delay_ns, std::uint64_t duration_ns) const;

    const std::shared_ptr<counters::Job> job_;
    CpuSource* const source_;

    std::atomic<std::uint64_t> begun_ns_{0};
    std::atomic<std::uint64_t> running_ns_{0};

    std::mutex mutex_;
    Stage stage_ = Stage::held;
    bool workers_run_callbacks_ = false;
    std::optional<WorkerMeter> meter_;
    std::optional<counters::Reading> reading_;
    std::uint64_t longest_busy_ns_ = 0;
};

}  // namespace warpwave::opencl
