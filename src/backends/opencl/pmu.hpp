#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/file.hpp"
#include "services/catalogue/refusal.hpp"

// The processor's own counters, through perf_event_open.
namespace warpwave::opencl {

struct PmuEvent {
    const char* name;
    const char* description;
    perf_hw_id number;
};

inline constexpr std::array<PmuEvent, 6> pmu_events{{
    {"cycles", "Processor cycles", PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", "Instructions retired", PERF_COUNT_HW_INSTRUCTIONS},
    {"cache_references", "Accesses to the last-level cache (L2 on AMD's processors)",
     PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache_misses", "Misses of the last-level cache (L2 on AMD's processors)",
     PERF_COUNT_HW_CACHE_MISSES},
    {"branches", "Branches retired", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch_misses", "Mispredicted branches", PERF_COUNT_HW_BRANCH_MISSES},
}};

// Counts one thread in user mode. Its events are on the hardware all together or not at all.
class PmuGroup {
  public:
    // Laid out as Linux gives them.
    struct Counts {
        std::uint64_t event_count = 0;
        std::uint64_t enabled_ns = 0;
        std::uint64_t running_ns = 0;  // less, if the group has had to make way
        std::array<std::uint64_t, pmu_events.size()> values{};
    };

    // Thread 0 is the calling one. Both throw a Refusal.
    PmuGroup(pid_t thread, std::span<const PmuEvent* const> events);
    Counts read() const;

  private:
    std::vector<File> events_;
};

// Nothing if the event opens.
std::optional<counters::Refusal> why_not(const PmuEvent& event);

// Throws a Refusal if the group was off the hardware for any of the time between the two.
void require_unbroken(const PmuGroup::Counts& earlier, const PmuGroup::Counts& later);

}  // namespace warpwave::opencl
