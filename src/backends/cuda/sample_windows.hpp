#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "services/catalogue/source.hpp"

namespace warpwave::cuda {

// The time in which one kernel ran, as the host saw it.
struct SampleWindow {
    static constexpr std::uint64_t interval_ns = 100'000;
    // By which the samples' clock may differ from the host's.
    static constexpr std::uint64_t margin_ns = 20'000;
    // No sample belongs to two windows that are this far apart.
    static constexpr std::uint64_t gap_ns = interval_ns + 2 * margin_ns;

    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;

    // Of the samples that touch it. Nothing unless they cover it all.
    std::optional<counters::Reading> total(std::span<const counters::Sample> samples) const {
        const auto first =
            std::ranges::upper_bound(samples, start_ns - margin_ns, {}, &counters::Sample::end_ns);
        if (first == samples.end() || first->start_ns > start_ns - margin_ns) return std::nullopt;
        counters::Reading sum(first->reading.size());
        for (auto sample = first; sample != samples.end(); ++sample) {
            if (sample->follows_loss) return std::nullopt;
            std::ranges::transform(sum, sample->reading, sum.begin(), std::plus{});
            if (sample->end_ns >= end_ns + margin_ns) return sum;
        }
        return std::nullopt;
    }
};

}  // namespace warpwave::cuda
