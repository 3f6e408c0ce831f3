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

// Giving up on a pass spoils the memory, and some counters slow a kernel down many times.
constexpr std::uint64_t stall_limits_for_rerun = 100;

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

    // It stops only between passes, when the memory is as after one run of all the kernels.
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
        const bool has_ended =
            await_idle(device_.agent(), stall_limits_for_rerun * runtime::stall_ns());
        if (is_counted) device_.end_run(has_ended ? runtime::stall_ns() : 0);
        check_driver(result, "launch a kernel again");
        if (!has_ended) throw Error("a kernel that had ended in its first pass did not end again");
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
    static constexpr std::uint64_t overtaken = 1;

    const pid_t owner = getpid();  // a forked child must leave CUDA alone
    std::timed_mutex mutex;
    std::unique_ptr<Batch> batch;
    std::atomic<int> breaks{0};
    std::atomic<const char*> prohibition{nullptr};
    std::atomic<std::uint64_t> launching_since_ns{0};  // while an entry has the lock
};

State& state() { return immortal<State>(); }

// An exit handler may run on a thread that was in the middle of a launch.
thread_local bool has_lock = false;

bool is_batching() { return runtime::settings().batches_replays && state().owner == getpid(); }

// A tool could look at memory, or wait for a result, from any of its callbacks.
bool is_forbidden() {
    const char* const reason =
        runtime::expects_tools() ? "a tool is loaded" : state().prohibition.load();
    if (reason == nullptr) return false;
    runtime::notify(records::Notice::Level::note,
                    std::string("kernels were replayed one by one, as ") + reason);
    return true;
}

// The driver itself may hold a launch for ever. That batch is given up, so it needs no lock.
bool overtake_stuck_launch() {
    std::uint64_t since_ns = state().launching_since_ns;
    if (since_ns == 0 || since_ns == State::overtaken) return since_ns != 0;
    constexpr std::uint64_t setting_up_ns = 5000 * ns_per_ms;
    return boottime_ns() > since_ns + runtime::stall_ns() + setting_up_ns &&
           state().launching_since_ns.compare_exchange_strong(since_ns, State::overtaken);
}

// Call it with the lock.
void end_batch() {
    const std::unique_ptr<Batch> batch = std::move(state().batch);
    if (batch != nullptr) runtime::guarded([&] { batch->replay(); });
}

}  // namespace

class BatchEntry::Lock {
  public:
    // Without a patience, it waits for anything but a launch that is stuck.
    explicit Lock(std::optional<std::uint64_t> patience_ns = std::nullopt) {
        if (has_lock) return;
        const std::chrono::nanoseconds wait(patience_ns.value_or(100 * ns_per_ms));
        while (!lock_.try_lock_for(wait)) {
            if (patience_ns || overtake_stuck_launch()) return;
        }
        has_lock = true;
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() {
        if (lock_) has_lock = false;
    }

    bool is_held() const { return lock_.owns_lock(); }

  private:
    const NoCancellation no_cancellation_;
    std::unique_lock<std::timed_mutex> lock_{state().mutex, std::defer_lock};
};

void forbid_batches(const char* reason) { state().prohibition = reason; }

BatchBreak::BatchBreak() { make(std::nullopt); }

BatchBreak::BatchBreak(std::uint64_t patience_ns) { make(patience_ns); }

void BatchBreak::make(std::optional<std::uint64_t> patience_ns) {
    if (!is_batching()) return;
    const BatchEntry::Lock lock(patience_ns);
    state_ = lock.is_held() || !patience_ns ? State::made : State::failed;
    if (state_ == State::made) ++state().breaks;
    if (lock.is_held()) end_batch();
}

BatchBreak::~BatchBreak() {
    if (state_ == State::made) --state().breaks;
}

std::unique_ptr<BatchEntry> BatchEntry::join(CUpti_CallbackId function,
                                             const CUpti_CallbackData& call) {
    if (!is_batching()) return nullptr;
    auto lock = std::make_unique<Lock>();
    if (!lock->is_held() || state().breaks > 0 || is_forbidden()) return nullptr;
    try {
        const KernelCall kernel(function, call);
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

BatchEntry::BatchEntry(std::unique_ptr<Lock> lock, SavedLaunch launch)
    : lock_(std::move(lock)), launch_(std::move(launch)) {
    state().launching_since_ns = boottime_ns();
}

BatchEntry::~BatchEntry() {
    const bool is_overtaken = state().launching_since_ns.exchange(0) == State::overtaken;
    if (!launch_ && !is_overtaken) return;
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
