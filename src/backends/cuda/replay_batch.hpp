#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "backends/cuda/kernel_call.hpp"
#include "services/counting/job.hpp"

// --replay-mode batch. Memory is saved before a run of launches, and the program's own launches are
// its first pass. The other passes come when the batch ends, which is before anything else could
// observe or change that memory. A process has one batch at a time.
namespace warpwave::cuda {

// From now on kernels are replayed one by one. The reason must be a literal.
void forbid_batches(const char* reason);

// Ends the batch, and keeps another from beginning for as long as it lives. Whatever is not known
// to leave device memory alone needs one. It does nothing unless replays are batched.
class BatchBreak {
  public:
    BatchBreak();
    // Gives up if another thread is that long in a launch or a replay.
    explicit BatchBreak(std::uint64_t patience_ns);
    BatchBreak(const BatchBreak&) = delete;
    BatchBreak& operator=(const BatchBreak&) = delete;
    ~BatchBreak();

    bool has_failed() const { return state_ == State::failed; }

  private:
    enum class State : std::uint8_t { needless, failed, made };

    void make(std::optional<std::uint64_t> patience_ns);

    State state_ = State::needless;
};

// One launch on its way into the batch. Other threads' launches and breaks wait for it.
class BatchEntry {
  public:
    // Null in case of doubt. The kernel then needs a BatchBreak.
    static std::unique_ptr<BatchEntry> join(CUpti_CallbackId function,
                                            const CUpti_CallbackData& call);

    class Lock;
    BatchEntry(std::unique_ptr<Lock> lock, SavedLaunch launch);
    BatchEntry(const BatchEntry&) = delete;
    BatchEntry& operator=(const BatchEntry&) = delete;
    // Without add(), nobody knows what the kernel did, and the batch is given up.
    ~BatchEntry();

    bool follows_others() const;

    // Its run has ended. A kernel that the driver refused has an empty range in each pass.
    void add(std::shared_ptr<counters::Job> job, bool is_launched);

  private:
    std::unique_ptr<Lock> lock_;
    std::optional<SavedLaunch> launch_;
};

}  // namespace warpwave::cuda
