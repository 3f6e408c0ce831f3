#include "export/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "export/job_summary.hpp"
#include "export/labels.hpp"
#include "export/text.hpp"
#include "records/ranks.hpp"

namespace warpwave::exports {
namespace {

using analysis::Difference;
using analysis::Source;
using analysis::Study;

// Of the first process of each.
std::map<std::uint32_t, const Source*> ranks_of(const analysis::Timeline& timeline) {
    std::map<std::uint32_t, const Source*> ranks;
    for (const Source& source : timeline.sources) {
        if (const auto rank = source.catalog().origin.rank) ranks.emplace(*rank, &source);
    }
    return ranks;
}

// All of that rank's, which a timeline keeps together.
std::span<const Source> processes_from(const Source* first, const analysis::Timeline& timeline) {
    const std::span rest(first, timeline.sources.data() + timeline.sources.size());
    return {rest.begin(), std::ranges::find_if(rest, [&](const Source& source) {
                return source.catalog().origin.rank != first->catalog().origin.rank;
            })};
}

std::set<std::string> products_of(const Study& study) {
    std::set<std::string> products;
    for (const auto& device : study.activity.devices) products.insert(device.agent.product);
    return products;
}

std::uint32_t exit_status_of(const Study& study) {
    std::uint32_t highest = 0;
    for (const Study::Process& process : study.processes) {
        const auto& ending = process.source->catalog().ending;
        if (ending && ending->reason == records::Ending::Reason::exited)
            highest = std::max(highest, ending->code);
    }
    return highest;
}

std::uint64_t launch_count(const Study& study) {
    return total_of(study.profile.rows_of(analysis::Domain::kernel_dispatch)).count();
}

std::size_t count_where(const analysis::Comparison& comparison, const auto& holds) {
    return std::ranges::count_if(comparison.kernels, holds) +
           std::ranges::count_if(comparison.ranges, holds);
}

}  // namespace

Gate::Gate(const Side& before, const Side& after, const analysis::Naming& naming,
           std::optional<double> threshold_percent)
    : threshold_percent_(threshold_percent) {
    const Study& earlier = studies_.emplace_back(study_of(before.timeline.sources, naming));
    const Study& later = studies_.emplace_back(study_of(after.timeline.sources, naming));
    comparison_ = compare(earlier, later);
    check_wholeness(before);
    check_wholeness(after);
    check_likeness(earlier, later);
    add_ranks(before, after, naming);
}

// A rank that has left no trace makes no gap in the others.
void Gate::check_wholeness(const Side& side) {
    for (const std::string& gap : gaps(side.timeline))
        errors_.push_back(side.path + " is incomplete: " + gap);
    std::error_code ignored;
    if (!std::filesystem::is_directory(side.path, ignored)) return;
    std::vector<const records::Origin*> origins;
    for (const auto& [rank, source] : ranks_of(side.timeline))
        origins.push_back(&source->catalog().origin);
    if (const auto missing = records::missing_ranks(origins); !missing.empty()) {
        errors_.push_back(side.path + " is incomplete: it lacks " + records::ranks_text(missing));
    }
}

void Gate::check_likeness(const Study& before, const Study& after) {
    if (exit_status_of(before) != exit_status_of(after)) {
        errors_.push_back(fmt::format("A ended with exit status {}, and B with {}",
                                      exit_status_of(before), exit_status_of(after)));
    }
    if (count_where(comparison_, &Difference::is_compared) == 0) {
        errors_.emplace_back("the two have no timed kernel or range in common");
    }
    for (const Difference& kernel : comparison_.kernels) {
        if (kernel.verdict == Difference::Verdict::untimed && kernel.share_percent >= 1) {
            errors_.push_back(brief_name(kernel.name) + " has times in only one of them");
        }
    }
    if (launch_count(before) != launch_count(after)) {
        notes_.push_back(fmt::format("A has {}, and B has {}; only the time of each is judged",
                                     counted(launch_count(before), "kernel", "kernels"),
                                     with_separators(launch_count(after))));
    }
    if (products_of(before) != products_of(after))
        notes_.emplace_back("they ran on different devices");
    if (before.activity.is_disturbed() != after.activity.is_disturbed()) {
        notes_.emplace_back("only one was counted or sampled, which changes its times");
    }
}

// Among many healthy ranks, a slow one would pass for noise.
void Gate::add_ranks(const Side& before, const Side& after, const analysis::Naming& naming) {
    const auto earlier = ranks_of(before.timeline);
    const auto later = ranks_of(after.timeline);
    if (earlier.size() < 2 && later.size() < 2) return;
    const auto rank_of = [](const auto& entry) { return entry.first; };
    if (!std::ranges::equal(earlier, later, {}, rank_of, rank_of)) {
        errors_.emplace_back("A and B do not have the same ranks");
        return;
    }
    if (!threshold_percent_ || failure_count() > 0) return;
    for (const auto& [rank, first] : earlier) {
        std::list<Study> pair{study_of(processes_from(first, before.timeline), naming),
                              study_of(processes_from(later.at(rank), after.timeline), naming)};
        analysis::Comparison own = compare(pair.front(), pair.back());
        const std::size_t known_count = failure_count();
        for (const auto list : {&analysis::Comparison::kernels, &analysis::Comparison::ranges}) {
            for (Difference& difference : own.*list) {
                difference.rank = rank;
                if (fails(difference)) (comparison_.*list).push_back(difference);
            }
        }
        if (failure_count() > known_count) studies_.splice(studies_.end(), pair);
    }
}

bool Gate::fails(const Difference& difference) const {
    return threshold_percent_ && difference.fails_above(*threshold_percent_);
}

std::size_t Gate::failure_count() const {
    return count_where(comparison_, [this](const Difference& each) { return fails(each); });
}

Gate::Outcome Gate::outcome() const {
    if (!errors_.empty()) return Outcome::error;
    return failure_count() > 0 ? Outcome::slower : Outcome::passed;
}

}  // namespace warpwave::exports
