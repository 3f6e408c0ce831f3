#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "base/ids.hpp"

namespace warpwave::sampling {
class Ticket;
}

// A sample names only a slot of a queue's ring. Rings wrap around, also while the kernel of a slot
// still runs, and a new queue gets the doorbell of an old one. So its time must tell the dispatch.
namespace warpwave::amd {

// One kernel on an agent that has a sampler.
struct SampledRun : std::enable_shared_from_this<SampledRun> {
    static constexpr std::uint64_t never = ~std::uint64_t{0};

    // Any thread may call it, once. The times are 0 if the device has given none.
    void finish(std::uint64_t device_start_ns, std::uint64_t device_end_ns, std::uint64_t now_ns);

    std::shared_ptr<const sampling::Ticket> ticket;  // null if its samples are not wanted
    std::shared_ptr<const void> lease;               // keeps the agent sampling
    QueueId queue{};
    std::uint64_t barrier_count = 0;  // of its queue, up to and including its own packet

    // From when it is put in the device's ring.
    std::uint64_t slot = 0;
    std::uint64_t placed_ns = 0;

    // The first two may be read once the third is set.
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    std::atomic<std::uint64_t> finished_ns{never};
};

// For one thread.
class SampledRuns {
  public:
    // ROCr converts a sample's time and its kernel's at different moments, so they may disagree.
    static constexpr std::uint64_t clock_error_ns = 100'000;

    struct Match {
        enum class Kind : std::uint8_t {
            none,
            certain,
            undecided,  // until more kernels have finished
            ambiguous,  // two kernels of the slot ran at that time
        };

        Kind kind{};
        const SampledRun* run = nullptr;  // if it is certain
    };

    // In the order of each ring.
    void add(std::shared_ptr<const SampledRun> run);

    // A run that had ended by `time_ns` must have been told so.
    Match find(std::uint64_t slot, std::uint64_t time_ns) const;

    void forget_finished_before(std::uint64_t time_ns);
    bool is_empty() const { return by_slot_.empty(); }

  private:
    std::unordered_map<std::uint64_t, std::vector<std::shared_ptr<const SampledRun>>> by_slot_;
};

}  // namespace warpwave::amd
