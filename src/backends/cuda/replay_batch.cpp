#include "backends/cuda/replay_batch.hpp"

#include <unistd.h>

#include <atomic>
#include <utility>
#include <vector>

#include "backends/cuda/contexts.hpp"
#include "backends/cuda/counting_device.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/kernel_tracing.hpp"
#include "backends/cuda/range_batch.hpp"
#include "backends/cuda/snapshot.hpp"
#include "base/thread.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::cuda {
namespace {

class Batch {
  public:
    explicit Batch(const KernelCall& first)
        : context_(first.context()),
          device_(CountingDevice::of(agent_of(context_))),
          snapshot_(first) {}

    bool is_empty() const { return members_.empty(); }

    // Throws an Error if the kernel cannot be replayed at all.
    bool has_room_for(const KernelCall& kernel) const {
        return members_.size() < max_ranges_in_batch && snapshot_.covers(kernel);
    }

    // False if the batch cannot be counted any more.
    bool add(std::shared_ptr<counters::Job> job, std::optional<SavedLaunch> launch) {
        const bool is_counted = job->program() != nullptr && !job->has_failed();
        members_.push_back({std::move(job), std::move(launch)});
        return is_counted && !device_.has_run();
    }

    void give_up(const std::string& reason) const {
        for (const Member& member : members_) member.job->fail(reason);
    }

    // Wherever it stops, the memory is as after one run of all the kernels.
    void replay() const {
        if (is_empty()) return;
        try {
            const CurrentContext current(context_);
            device_.await_quiet();
            check_driver(WARPWAVE_DRIVER(cuStreamQuery, own_stream(context_)), "run them");
            const KernelTracing untraced(KernelTracing::State::off);
            const counters::Job& first = *members_.front().job;
            for (auto left = first.program()->setup->pass_count - 1; left > 0; --left) {
                if (first.has_failed()) throw Error("their replay was cut short");
                run_pass();
            }
        } catch (const Error& error) {
            give_up(error.what());
        }
    }

  private:
    struct Member {
        std::shared_ptr<counters::Job> job;
        std::optional<SavedLaunch> launch;
    };

    void run_pass() const {
        try {
            snapshot_.restore();
            for (const Member& member : members_) run_again(member);
        } catch (const Error& error) {
            counters::warn_of_wrong_results(error);
            throw Error("their replay failed");
        }
    }

    // A kernel that cannot be counted is run all the same.
    void run_again(const Member& member) const {
        const bool is_counted = begin_counting(member);
        const CUresult result = member.launch ? member.launch->launch() : CUDA_SUCCESS;
        if (is_counted) device_.end_run(runtime::settings().max_stall_ns);
        check_driver(result, "launch a kernel again");
        if (!is_counted || device_.has_run()) device_.await_quiet();
    }

    bool begin_counting(const Member& member) const {
        if (member.job->has_failed()) return false;
        try {
            device_.begin_run(context_, {member.job}, nullptr);
            return true;
        } catch (const Error& error) {
            give_up(error.what());
            return false;
        }
    }

    CUcontext context_;
    CountingDevice& device_;
    const Snapshot snapshot_;
    std::vector<Member> members_;
};

struct State {
    const pid_t owner = getpid();  // a forked child must leave CUDA alone
    std::timed_mutex mutex;
    std::unique_ptr<Batch> batch;
    std::atomic<int> breaks{0};
};

State& state() { return immortal<State>(); }

// An exit handler may run on a thread that was in the middle of a launch.
thread_local bool is_in_batch = false;

// A tool could look at memory, or wait for a result, from any of its callbacks.
bool is_batching() {
    return runtime::settings().batches_replays && !runtime::expects_tools() &&
           state().owner == getpid();
}

// Call it with the lock.
void end_batch() {
    const std::unique_ptr<Batch> batch = std::move(state().batch);
    if (batch == nullptr) return;
    const NoCancellation no_cancellation;
    is_in_batch = true;
    runtime::guarded([&] { batch->replay(); });
    is_in_batch = false;
}

}  // namespace

BatchBreak::BatchBreak() { make(std::nullopt); }

BatchBreak::BatchBreak(std::uint64_t patience_ns) { make(patience_ns); }

// Whoever holds the lock waits for nothing beyond the stall limit.
void BatchBreak::make(std::optional<std::uint64_t> patience_ns) {
    if (!is_batching()) return;
    state_ = State::failed;
    if (is_in_batch) return;
    std::unique_lock lock(state().mutex, std::defer_lock);
    patience_ns ? (void)lock.try_lock_for(std::chrono::nanoseconds(*patience_ns)) : lock.lock();
    if (!lock) return;
    ++state().breaks;
    state_ = State::made;
    end_batch();
}

BatchBreak::~BatchBreak() {
    if (state_ == State::made) --state().breaks;
}

std::unique_ptr<BatchEntry> BatchEntry::join(const KernelCall& kernel) {
    if (!is_batching() || is_in_batch) return nullptr;
    std::unique_lock lock(state().mutex);
    if (state().breaks > 0) return nullptr;
    try {
        SavedLaunch launch = kernel.saved();
        std::unique_ptr<Batch>& batch = state().batch;
        if (batch != nullptr && !batch->has_room_for(kernel)) end_batch();
        if (batch == nullptr) {
            // Another GPU may be copying into this one's memory.
            for (CountingDevice* device : CountingDevice::all()) device->await_quiet();
            batch = std::make_unique<Batch>(kernel);
        }
        return std::make_unique<BatchEntry>(std::move(lock), std::move(launch));
    } catch (const Error&) {
        return nullptr;  // replaying it alone finds the same, and says so
    }
}

BatchEntry::BatchEntry(std::unique_lock<std::timed_mutex> lock, SavedLaunch launch)
    : lock_(std::move(lock)), launch_(std::move(launch)) {
    is_in_batch = true;
}

BatchEntry::~BatchEntry() {
    is_in_batch = false;
    if (!launch_) return;
    std::exchange(state().batch, nullptr)
        ->give_up(
            "a kernel of their batch could not be counted, or outlasted the stall limit "
            "(--max-stall or WARPWAVE_MAX_STALL)");
}

bool BatchEntry::follows_others() const { return !state().batch->is_empty(); }

void BatchEntry::add(std::shared_ptr<counters::Job> job, bool is_launched) {
    if (state().batch->add(std::move(job), is_launched ? launch_ : std::nullopt)) launch_.reset();
}

}  // namespace warpwave::cuda
