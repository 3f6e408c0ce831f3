#include "backends/amd/sampled_runs.hpp"

#include <algorithm>

namespace warpwave::amd {
namespace {

constexpr std::uint64_t never = SampledRun::never;

// When a run can have been on the device.
struct Period {
    std::uint64_t from_ns;
    std::uint64_t until_ns;

    std::uint64_t distance_to(std::uint64_t time_ns) const {
        if (time_ns < from_ns) return from_ns - time_ns;
        return time_ns > until_ns ? time_ns - until_ns : 0;
    }
};

// Goes through the runs of one slot.
class Timeline {
  public:
    Period period_of_next(const SampledRun& run) {
        if (previous_ == nullptr || previous_->queue != run.queue) {
            earliest_start_ns_ = latest_end_ns_ = 0;
        } else if (previous_->barrier_count != run.barrier_count) {
            earliest_start_ns_ = latest_end_ns_;
        }
        previous_ = &run;
        Period period{std::max(run.placed_ns, earliest_start_ns_), run.finished_ns};
        if (period.until_ns != never && run.end_ns != 0) period = {run.start_ns, run.end_ns};
        latest_end_ns_ = std::max(latest_end_ns_, period.until_ns);
        return period;
    }

  private:
    const SampledRun* previous_ = nullptr;
    std::uint64_t earliest_start_ns_ = 0;
    std::uint64_t latest_end_ns_ = 0;
};

}  // namespace

void SampledRun::finish(std::uint64_t device_start_ns, std::uint64_t device_end_ns,
                        std::uint64_t now_ns) {
    start_ns = device_start_ns;
    end_ns = device_end_ns;
    finished_ns = now_ns;
}

void SampledRuns::add(std::shared_ptr<const SampledRun> run) {
    by_slot_[run->slot].push_back(std::move(run));
}

SampledRuns::Match SampledRuns::find(std::uint64_t slot, std::uint64_t time_ns) const {
    const auto runs = by_slot_.find(slot);
    if (runs == by_slot_.end()) return {};
    Match match;
    std::uint64_t least_distance_ns = never;
    std::size_t near_count = 0;
    bool is_any_open = false;
    Timeline timeline;
    for (const auto& run : runs->second) {
        const Period period = timeline.period_of_next(*run);
        const std::uint64_t distance_ns = period.distance_to(time_ns);
        if (distance_ns > clock_error_ns) continue;
        ++near_count;
        is_any_open = is_any_open || period.until_ns == never;
        if (distance_ns == least_distance_ns) match = {Match::Kind::ambiguous};
        if (distance_ns < least_distance_ns) match = {Match::Kind::certain, run.get()};
        least_distance_ns = std::min(least_distance_ns, distance_ns);
    }
    return near_count > 1 && is_any_open ? Match{Match::Kind::undecided} : match;
}

void SampledRuns::forget_finished_before(std::uint64_t time_ns) {
    for (auto slot = by_slot_.begin(); slot != by_slot_.end();) {
        std::erase_if(slot->second, [=](const auto& run) { return run->finished_ns < time_ns; });
        slot = slot->second.empty() ? by_slot_.erase(slot) : std::next(slot);
    }
}

}  // namespace warpwave::amd
