#include "analysis/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/utf8.hpp"

namespace warpwave::analysis {
namespace {

using Verdict = Difference::Verdict;

// Durations that should be alike, in each run.
using Groups = std::vector<std::pair<const Distribution*, const Distribution*>>;

// A weighted sum of medians.
class Estimate {
  public:
    // These quantiles bound a median with 95% confidence. Durations drift during a run and between
    // runs, so no more than 25 of them count as independent.
    void add(const Distribution& durations, double weight) {
        constexpr double most_independent = 25;
        const auto count = static_cast<double>(durations.count());
        const double reach = std::min(0.5, 1 / std::sqrt(std::min(count, most_independent)));
        value_ns_ += weight * durations.median_ns();
        error_ns_ +=
            weight * (durations.quantile_ns(0.5 + reach) - durations.quantile_ns(0.5 - reach)) / 2;
        count_ += count;
    }

    double value_ns() const { return std::max(value_ns_, 1.0); }

    // A few durations say little of their own spread.
    double relative_error() const {
        constexpr double error_of_one = 0.25;
        return std::max(error_ns_ / value_ns(), error_of_one / count_);
    }

  private:
    double value_ns_ = 0;
    double error_ns_ = 0;
    double count_ = 0;
};

void judge(Difference& difference, const Groups& groups) {
    Estimate before;
    Estimate after;
    for (const auto& [earlier, later] : groups) {
        before.add(*earlier, static_cast<double>(earlier->count()));
        after.add(*later, static_cast<double>(earlier->count()));
    }
    difference.change_percent = 100 * (after.value_ns() / before.value_ns() - 1);
    difference.noise_percent = 100 * std::hypot(before.relative_error(), after.relative_error());
    if (std::abs(difference.change_percent) <= difference.noise_percent) return;
    difference.verdict = difference.change_percent > 0 ? Verdict::slower : Verdict::faster;
}

// One name often has launches of very different sizes, and a median of them all would miss the few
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
            const bool is_mark = domain == Domain::marker_api && row.durations.total_ns() == 0;
            if (is_mark) continue;
            Difference& difference = by_name[valid_utf8(row.name)];
            difference.*side = &row;
            difference.share_percent =
                std::max(difference.share_percent, 100 * row.spread.total_ns() / all_ns);
        }
    }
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
            judge(difference, groups);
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
