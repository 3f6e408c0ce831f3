#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/study.hpp"

namespace warpwave::analysis {

// A kernel or range in two runs.
struct Difference {
    enum class Verdict : std::uint8_t { same, slower, faster, added, removed, untimed };

    std::string name;
    const Row* before = nullptr;
    const Row* after = nullptr;
    Verdict verdict{};
    std::optional<std::uint32_t> rank;  // if it is of that one alone

    // Of the time that one launch or range takes, if both runs timed it.
    double before_ns = 0;
    double after_ns = 0;
    double change_percent = 0;
    double noise_percent = 0;

    // Of all kernels' time, or for a range of the run's. The larger of the two runs'.
    double share_percent = 0;

    bool fails_above(double threshold_percent) const {
        return verdict == Verdict::slower && change_percent > threshold_percent &&
               share_percent >= 1;
    }
    bool is_compared() const { return verdict <= Verdict::faster; }
};

// It refers to the studies. Both lists begin with the largest share.
struct Comparison {
    std::vector<Difference> kernels;
    std::vector<Difference> ranges;
};

Comparison compare(const Study& before, const Study& after);

}  // namespace warpwave::analysis
