#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/activity.hpp"
#include "analysis/profile.hpp"

namespace warpwave::analysis {

// All that the summary, the report and a comparison say of some traces.
struct Study {
    struct Process {
        const Source* source = nullptr;
        Statistics kernels;
        std::uint64_t record_count = 0;
        std::uint64_t collective_ns = 0;  // in barriers and the like
        DeviceTime device_time;
    };

    std::vector<Process> processes;
    Profile profile;  // their sums
    Activity activity;

    std::uint64_t start_ns() const;
    std::uint64_t end_ns() const;
};

// There must be a source, and all must outlive it.
Study study_of(std::span<const Source> sources, const Naming& naming);

}  // namespace warpwave::analysis
