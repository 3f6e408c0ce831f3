#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/profile.hpp"

// How near the counted kernels come to what their device can do.
namespace warpwave::analysis {

// Instructions are those of whole waves. What is not known is 0.
struct Peaks {
    double instructions_per_s = 0;
    double bytes_per_s = 0;
};

struct Utilization {
    double percent = 0;
    std::string source;  // the counters that it is from
};

struct KernelLimits {
    std::string name;
    Statistics durations;
    std::optional<Utilization> memory;
    std::optional<Utilization> compute;

    // For one launch, if both were counted: its place on a roofline.
    double instructions = 0;
    double bytes = 0;
};

struct Limits {
    Peaks peaks;  // none if different devices were counted
    std::vector<KernelLimits> kernels;
};

Limits limits_of(const Profile& profile);

}  // namespace warpwave::analysis
