#include "analysis/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/utf8.hpp"

namespace warpwave::analysis {
namespace {

using Verdict = Difference::Verdict;

// Durations that should be alike, in each run.
using Groups = std::vector<std::pair<const Distribution*, const Distribution*>>;

// Of one launch or range.
struct Estimate {
    double before_ns = 0;
    double after_ns = 0;
    double noise = 0;

    double change() const { return std::max(after_ns, 1.0) / std::max(before_ns, 1.0) - 1; }
};

// With the mix of the earlier run.
Estimate at_quantile(const Groups& groups, double share) {
    Estimate sum;
    double count = 0;
    for (const auto& [earlier, later] : groups) {
        const auto weight = static_cast<double>(earlier->count());
        sum.before_ns += weight * earlier->quantile_ns(share);
        sum.after_ns += weight * later->quantile_ns(share);
        count += weight;
    }
    return {sum.before_ns / count, sum.after_ns / count};
}

// Compares the shortest with the shortest, and so on up, so that launches may differ in their work.
// A true change moves them all alike, and the noise is three times the deviation from that.
Estimate by_all_quantiles(const Groups& groups) {
    std::array<Estimate, 20> steps;
    constexpr double step_count = steps.size();
    Estimate mean;
    for (double index = 0; Estimate & step : steps) {
        step = at_quantile(groups, (index++ + 0.5) / step_count);
        mean.before_ns += step.before_ns / step_count;
        mean.after_ns += step.after_ns / step_count;
    }
    double variance = 0;
    for (const Estimate& step : steps) {
        const double weight = step.before_ns / step_count / std::max(mean.before_ns, 1.0);
        variance += weight * std::pow(step.change() - mean.change(), 2);
    }
    mean.noise = 3 * std::sqrt(variance);
    return mean;
}

// Other work on the machine only ever lengthens a duration, so it disturbs the shortest least.
Estimate by_shortest(const Groups& groups) {
    Estimate shortest = at_quantile(groups, 0.02);
    const Estimate low = at_quantile(groups, 0);
    const Estimate high = at_quantile(groups, 0.06);
    shortest.noise =
        std::hypot((high.before_ns - low.before_ns) / std::max(shortest.before_ns, 1.0),
                   (high.after_ns - low.after_ns) / std::max(shortest.after_ns, 1.0)) /
        2;
    return shortest;
}

// It sees a change in a few launches, and its noise is three standard errors.
Estimate by_means(const Groups& groups) {
    Estimate sum;
    double variance = 0;
    double count = 0;
    for (const auto& [earlier, later] : groups) {
        const auto weight = static_cast<double>(earlier->count());
        sum.before_ns += weight * earlier->mean_ns();
        sum.after_ns += weight * later->mean_ns();
        variance += weight * weight * (earlier->variance_of_mean() + later->variance_of_mean());
        count += weight;
    }
    return {sum.before_ns / count, sum.after_ns / count,
            3 * std::sqrt(variance) / std::max(sum.before_ns, 1.0)};
}

// Otherwise the shortest do not stand for the rest.
bool does_one_kind_of_work(const Groups& groups) {
    const Estimate low = at_quantile(groups, 0.05);
    const Estimate high = at_quantile(groups, 0.9);
    return high.before_ns <= 3 * low.before_ns && high.after_ns <= 3 * low.after_ns;
}

// What runs on the host's processors is easily disturbed, so there a mean counts only once it has
// doubled or halved.
Estimate estimate_of(const Groups& groups, bool ran_on_gpus) {
    constexpr double precise_noise = 0.05;
    const Estimate all = by_all_quantiles(groups);
    const bool is_clear = all.noise <= std::max(precise_noise, std::abs(all.change()) / 2);
    const Estimate means = by_means(groups);
    const bool is_gross = means.change() >= 1 || means.change() <= -0.5;
    const bool adds_to_it = !is_clear || std::abs(means.change() - all.change()) > precise_noise;
    if (adds_to_it && std::abs(means.change()) > means.noise && (ran_on_gpus || is_gross))
        return means;
    return !is_clear && !ran_on_gpus && does_one_kind_of_work(groups) ? by_shortest(groups) : all;
}

// A CPU device has the type of a GPU too.
bool has_only_gpus(const Study& study) {
    constexpr std::array<std::uint32_t, 2> nvidia_and_amd{0x10de, 0x1002};
    return std::ranges::all_of(study.activity.devices, [&](const DeviceActivity& device) {
        return std::ranges::count(nvidia_and_amd, device.agent.vendor_id) > 0;
    });
}

void judge(Difference& difference, const Groups& groups, bool ran_on_gpus) {
    constexpr double least_noise = 0.01;
    constexpr double noise_of_one = 0.35;  // a few durations say little of their own spread
    const Estimate estimate = estimate_of(groups, ran_on_gpus);
    const std::uint64_t count =
        std::min(difference.before->spread.count(), difference.after->spread.count());
    difference.before_ns = estimate.before_ns;
    difference.after_ns = estimate.after_ns;
    difference.change_percent = 100 * estimate.change();
    difference.noise_percent =
        100 * std::max({estimate.noise, least_noise, noise_of_one / static_cast<double>(count)});
    if (std::abs(difference.change_percent) <= difference.noise_percent) return;
    difference.verdict = difference.change_percent > 0 ? Verdict::slower : Verdict::faster;
}

// One name often has launches of very different sizes, and quantiles of them all would miss the few
// large ones. Empty if the shapes that both runs have take less than 90% of either's time.
Groups by_shape(const Difference& kernel, const Activity& before, const Activity& after) {
    const auto earlier = before.shapes.find(kernel.name);
    const auto later = after.shapes.find(kernel.name);
    if (earlier == before.shapes.end() || later == after.shapes.end()) return {};
    Groups groups;
    double before_ns = 0;
    double after_ns = 0;
    for (const auto& [shape, durations] : earlier->second) {
        const auto same = later->second.find(shape);
        if (same == later->second.end()) continue;
        groups.emplace_back(&durations, &same->second);
        before_ns += durations.total_ns();
        after_ns += same->second.total_ns();
    }
    const bool is_most = before_ns >= 0.9 * kernel.before->spread.total_ns() &&
                         after_ns >= 0.9 * kernel.after->spread.total_ns();
    return is_most ? groups : Groups();
}

// Marks and ROCTx's own calls are markers too.
bool is_range(const Row& marker) {
    return marker.durations.total_ns() > 0 && !marker.name.starts_with("roctxProfiler") &&
           !marker.name.starts_with("roctxName");
}

// One preemption can give a brief range a large share.
void discount_outliers(Difference& range) {
    const double mean_ns =
        std::max(range.before->durations.mean_ns(), range.after->durations.mean_ns());
    range.share_percent *= std::min(1.0, std::max(range.before_ns, range.after_ns) / mean_ns);
}

double whole_ns(const Study& study, Domain domain) {
    if (domain == Domain::kernel_dispatch) {
        return static_cast<double>(total_of(study.profile.rows_of(domain)).total_ns());
    }
    return static_cast<double>((study.end_ns() - study.start_ns()) * study.processes.size());
}

std::vector<Difference> differences_in(Domain domain, const Study& before, const Study& after) {
    std::map<std::string, Difference> by_name;
    for (const auto& [study, side] :
         {std::pair(&before, &Difference::before), std::pair(&after, &Difference::after)}) {
        const double all_ns = std::max(whole_ns(*study, domain), 1.0);
        for (const Row& row : study->profile.rows_of(domain)) {
            if (domain == Domain::marker_api && !is_range(row)) continue;
            Difference& difference = by_name[valid_utf8(row.name)];
            difference.*side = &row;
            difference.share_percent =
                std::max(difference.share_percent, 100 * row.spread.total_ns() / all_ns);
        }
    }
    const bool ran_on_gpus =
        domain == Domain::kernel_dispatch && has_only_gpus(before) && has_only_gpus(after);
    std::vector<Difference> differences;
    for (auto& [name, difference] : by_name) {
        difference.name = name;
        if (difference.before == nullptr || difference.after == nullptr) {
            difference.verdict = difference.before == nullptr ? Verdict::added : Verdict::removed;
        } else if (!difference.before->durations.is_timed() ||
                   !difference.after->durations.is_timed()) {
            difference.verdict = Verdict::untimed;
        } else {
            Groups groups;
            if (domain == Domain::kernel_dispatch)
                groups = by_shape(difference, before.activity, after.activity);
            if (groups.empty())
                groups.emplace_back(&difference.before->spread, &difference.after->spread);
            judge(difference, groups, ran_on_gpus);
            if (domain == Domain::marker_api) discount_outliers(difference);
        }
        differences.push_back(std::move(difference));
    }
    std::ranges::stable_sort(differences, std::greater(), &Difference::share_percent);
    return differences;
}

}  // namespace

Comparison compare(const Study& before, const Study& after) {
    return {differences_in(Domain::kernel_dispatch, before, after),
            differences_in(Domain::marker_api, before, after)};
}

}  // namespace warpwave::analysis
