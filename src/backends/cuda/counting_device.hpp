#pragma once

#include <cuda.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "backends/cuda/sampled_batch.hpp"
#include "base/clock.hpp"
#include "services/counting/job.hpp"

namespace warpwave::cuda {

// Told that a run is over. If the GPU is not idle, the run has been given up.
using RunEnd = std::function<void(bool is_idle)>;

// Runs kernels alone on one GPU, and counts them. Never destroyed.
//
// CUPTI waits without a bound for an idle context whenever it starts, stops or changes ranges. So
// it is only called by one who has the device's turn and has seen the device idle.
class CountingDevice {
  public:
    using Counted = CountedRun<counters::Job>;

    // A launch waits this long for its kernel, unless it is replayed.
    static constexpr std::uint64_t short_kernel_ns = 10 * ns_per_ms;

    static CountingDevice& of(AgentId agent);

    // Those that have had work.
    static std::vector<CountingDevice*> all();
    AgentId agent() const { return agent_; }

    // Starts the thread that ends long runs. Tools are told, so hold no lock.
    static void prepare();

    // These concern every device. They are for Backend::collect() and await_work(), and for the
    // moment before a context is destroyed.
    static void collect_all();
    static void await_all(bool is_at_exit);
    static void leave_context(CUcontext context);

    // Whether any device has a profiler of CUPTI's open.
    static bool is_any_open();

    // For some counters CUPTI patches the kernels' code. If a module is then unloaded before the
    // profiler is closed, a later launch can crash. Call the second with the device's turn.
    bool has_patched() const { return has_patched_; }
    void forget_patches();

    // Waits, within the stall limit, until nothing runs. Throws an Error that says why not.
    void await_quiet();

    // A run lasts from just before the launch until its kernel has been seen to end; then `on_end`
    // is called, with no lock held. Call these two with the kernel's turn, after await_quiet(). The
    // first throws an Error if it cannot count for the job, which may be null, and there is no run.
    void begin_run(CUcontext context, const Counted& counted, RunEnd on_end);
    // A kernel that takes longer is left to our thread, because it may be waiting for the program.
    void end_run(std::uint64_t patience_ns);
    bool has_run() const { return stage_ != Stage::none; }

    // Call it with the turn of any work that is not counted from samples.
    void admit_other_work() { gaps_.admit_other_work(); }

    // If the kernel that was left to our thread has ended, waits until its turn has too. Otherwise
    // the program's next kernel could pass for one that had run beside it.
    void catch_up();

    // Gives their readings to the jobs whose kernels have ended, if the device is soon idle.
    void collect();

    // Likewise, but once for each batch, and only if nobody counts any more. Work that is submitted
    // after that might keep the device busy for ever.
    void collect_if_finished();

  private:
    enum class Stage : std::uint8_t { none, launching, left_running, ending };
    enum class Goal : std::uint8_t { decoded, closed };
    using Batch = KernelBatch<counters::Job>;

    explicit CountingDevice(AgentId agent) : agent_(agent) {}

    static bool look_after_all();

    std::unique_lock<std::timed_mutex> lock();
    void open_range(CUcontext context, const Counted& counted);
    std::unique_ptr<Batch> new_range_batch(CUcontext context,
                                           const std::shared_ptr<const counters::Program>& program);
    std::shared_ptr<const counters::Program> widened(
        const std::shared_ptr<const counters::Program>& wanted) const;
    void use_batch(const auto& act);
    void drop_batch(const std::string& reason);
    void reach(Goal goal);
    void close_run();
    bool settle(Goal goal, std::uint64_t patience_ns);
    bool settle_within_stall_limit(Goal goal);
    void close_for_good();
    void give_way();
    void watch_long_kernel();
    void tidy_up();

    const AgentId agent_;

    // Changed under the mutex, and read without it.
    std::atomic<Stage> stage_{Stage::none};
    std::atomic<CUcontext> batch_context_{nullptr};  // null while there is no batch
    std::atomic<CUcontext> run_context_{nullptr};
    std::atomic<bool> has_ranges_{false};
    std::atomic<bool> has_samples_{false};  // in place of ranges
    std::atomic<bool> has_patched_{false};  // ever
    std::atomic<std::uint64_t> last_run_ns_{0};

    std::atomic<int> left_turns_{0};
    std::atomic<bool> is_stuck_{false};  // the last wait for it ran out
    std::atomic<bool> has_tried_collecting_{false};
    std::uint64_t last_tidied_ns_ = 0;  // our thread's own

    std::timed_mutex mutex_;
    RunEnd on_end_;
    bool has_open_range_ = false;
    IdleGaps gaps_;
    std::unique_ptr<Batch> batch_;
    std::string refusal_;  // repeated for a while, because asking again is slow
    std::uint64_t refusal_ends_ns_ = 0;
};

}  // namespace warpwave::cuda
