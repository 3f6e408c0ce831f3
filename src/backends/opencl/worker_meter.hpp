#pragma once

#include <array>
#include <optional>
#include <vector>

#include "backends/opencl/pmu.hpp"
#include "backends/opencl/workers.hpp"
#include "services/catalogue/source.hpp"

namespace warpwave::opencl {

// What Linux counts for every thread anyway, and tells without any permission.
enum OsEvent : std::uint8_t { task_clock, page_faults, context_switches, os_event_count };

// Some sandboxes have no /proc, or one that is full of zeros.
bool is_counted_here(OsEvent event);

struct WorkerSetup : counters::Setup {
    std::array<bool, os_event_count> wants{};
    std::vector<const PmuEvent*> pmu;
    // For each event of the program, its OsEvent, or os_event_count plus its index in `pmu`.
    std::vector<std::size_t> places;
};

// Gives each event of the program once for each worker.
class WorkerMeter final : public counters::Meter {
  public:
    WorkerMeter(const Workers& workers, std::shared_ptr<const counters::Program> program);

    // On a worker, the cost of reading the others is not in its values.
    counters::Reading read() override;

    // Forgets what the calling thread has done so far, if it is a worker.
    void restart_this_thread();

    // The most processor time that any one worker had used at the last reading.
    std::uint64_t longest_busy_ns() const { return longest_busy_ns_; }

  private:
    struct Counts {
        std::array<std::uint64_t, os_event_count> os{};
        PmuGroup::Counts pmu;
    };

    struct Followed {
        const Worker* worker;
        PmuGroup group;
        Counts start;
    };

    Followed* find_this_thread();
    Counts read_from_outside(const Followed& followed) const;
    static Counts read_from_inside(const Followed& followed);

    std::shared_ptr<const counters::Program> program_;
    const WorkerSetup& setup_;
    std::vector<Followed> followed_;
    std::uint64_t longest_busy_ns_ = 0;
};

}  // namespace warpwave::opencl
