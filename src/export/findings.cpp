#include "export/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/call_roles.hpp"
#include "analysis/limits.hpp"
#include "base/clock.hpp"
#include "export/labels.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using analysis::Cost;
using analysis::Delays;
using analysis::Study;
using Findings = std::vector<Finding>;

std::string time(auto duration_ns) { return duration_text(static_cast<double>(duration_ns)); }

std::string mean_time(const Cost& cost) { return time(cost.total_ns / cost.count); }

std::string quoted(const std::string& name) { return "'" + shortened(name, 60) + "'"; }

// Of a cost that is all at stake.
Finding finding_of(const Cost& cost, Finding finding) {
    finding.at_stake_ns = cost.total_ns;
    finding.example_start_ns = cost.worst_start_ns;
    finding.example_ns = cost.worst_ns;
    return finding;
}

template <typename Key>
const std::pair<const Key, Cost>& costliest(const std::map<Key, Cost>& costs) {
    return *std::ranges::max_element(costs, {},
                                     [](const auto& entry) { return entry.second.total_ns; });
}

Cost sum_of(const std::map<std::string, Cost>& costs) {
    Cost sum;
    for (const auto& [name, cost] : costs) sum.merge(cost);
    return sum;
}

void add_launch_bound(const Delays::LaunchBound& bound, Findings& found) {
    if (bound.launches == 0) return;
    found.push_back(finding_of(
        bound.stretches,
        {"launch_bound", "Launch-bound", 0,
         fmt::format(
             "In {} with {}, each keeps the device busy for {}, and then it waits {} for the next.",
             counted(bound.stretches.count, "stretch", "stretches"),
             counted(bound.launches, "launch", "launches"), time(bound.busy_ns / bound.launches),
             time(bound.idle_ns / bound.launches)),
         "Give each launch more work, fuse kernels, or replay them from a graph or command "
         "buffer."}));
    found.back().at_stake_ns = bound.idle_ns;
}

void add_idle_gaps(const Study& study, bool has_slow_rank, Findings& found) {
    for (const auto& [work, cost] : study.activity.delays.idle_gaps) {
        if (has_slow_rank && analysis::is_collective(work.range)) continue;
        const std::string gaps =
            fmt::format("The device ran out of work {}, for up to {},",
                        counted(cost.count, "time", "times"), time(cost.worst_ns));
        Finding finding{.kind = "idle_gaps"};
        if (!work.call.empty()) {
            finding.subject = work.call;
            finding.title = "Idle during " + work.call;
            finding.evidence =
                fmt::format("{} while the launching thread was in {}.", gaps, work.call);
            finding.next_step = "Move that call out of the loop, or queue the next work before it.";
        } else if (!work.range.empty()) {
            finding.subject = work.range;
            finding.title = "Idle during the range " + quoted(work.range);
            finding.evidence = gaps + " while the launching thread ran its own code in that range.";
            finding.next_step = "Do that work on another thread, or queue the next work before it.";
        } else {
            finding.title = "Idle during host code";
            finding.evidence = gaps + " while the launching thread was in no traced call or range.";
            finding.next_step =
                "Mark the host's phases with ROCTx or NVTX ranges, and trace again.";
        }
        if (10 * cost.worst_ns > 9 * cost.total_ns) {
            const std::uint64_t end_ns = cost.worst_start_ns + cost.worst_ns - study.start_ns();
            finding.next_step += fmt::format(
                " It is nearly all one gap: if that is set-up, leave it out with --start {}ms.",
                end_ns / ns_per_ms);
        }
        found.push_back(finding_of(cost, std::move(finding)));
    }
}

void add_needless_waits(const Delays& delays, Findings& found) {
    constexpr std::uint64_t least_count = 10;
    const Cost all = sum_of(delays.needless_waits);
    if (all.count < least_count) return;
    const std::string& function = costliest(delays.needless_waits).first;
    found.push_back(finding_of(
        all,
        {"needless_synchronization", "Needless synchronization", 0,
         fmt::format("{} times the host waited between two launches, mostly in {}, and copied "
                     "nothing back. Each left the device idle for {}.",
                     with_separators(all.count), function, mean_time(all)),
         "A queue or stream keeps its order by itself: wait only before the host reads a result.",
         function}));
}

void add_copies(const Delays& delays, Findings& found) {
    constexpr std::uint64_t least_small_copies = 100;
    if (const auto& small = delays.small_copies; small.count >= least_small_copies) {
        found.push_back(finding_of(
            small, {"small_copies", "Small copies", 0,
                    fmt::format("{} copies between host and device average {}, and each holds the "
                                "device up for {}.",
                                with_separators(small.count),
                                size_text(small.size_bytes / small.count), mean_time(small)),
                    "Gather them into fewer and larger copies, or keep the data on the device."}));
    }
    if (const auto& pageable = delays.pageable_copies; pageable.total_ns > 0) {
        const double bytes_per_s =
            static_cast<double>(pageable.size_bytes) * 1e9 / static_cast<double>(pageable.total_ns);
        found.push_back(finding_of(
            pageable, {"pageable_copies", "Copies of pageable memory", 0,
                       fmt::format("{} moved {} at {}, staged through the driver's own buffers.",
                                   counted(pageable.count, "copy", "copies"),
                                   size_text(pageable.size_bytes), rate_text(bytes_per_s)),
                       "Pin the host memory (cudaMallocHost, or pin_memory in PyTorch), and copy "
                       "asynchronously."}));
    }
}

void add_small_grids(const Delays& delays, Findings& found) {
    if (delays.small_grids.empty()) return;
    Cost all;
    for (const auto& [grid, cost] : delays.small_grids) all.merge(cost);
    const auto& [grid, cost] = costliest(delays.small_grids);
    const std::uint64_t other_count = all.count - cost.count;
    found.push_back(finding_of(
        all, {"small_grids", "Grids too small for the device", 0,
              fmt::format("{} ran alone {} with {}, on {} compute units.{}",
                          brief_name(grid.kernel), counted(cost.count, "time", "times"),
                          counted(grid.groups, "work-group", "work-groups"), grid.compute_units,
                          other_count == 0 ? ""
                                           : fmt::format(" {} left half of them or more unused.",
                                                         counted(other_count, "other launch",
                                                                 "other launches"))),
              "Split the work into more groups, batch it, or run such kernels side by side on "
              "several queues.",
              grid.kernel}));
}

void add_compilation(const Delays& delays, Findings& found) {
    Cost all = sum_of(delays.compilations);
    Finding finding{.kind = "compilation", .title = "Compilation inside the run"};
    if (all.count > 0) {
        finding.subject = costliest(delays.compilations).first;
        finding.evidence =
            fmt::format("After its first kernel, the device waited {} for {}, mostly {}. ",
                        time(all.total_ns), counted(all.count, "call", "calls"), finding.subject);
    }
    if (const Cost& first = delays.first_launches; first.count > 0) {
        finding.evidence += fmt::format(
            "{} took {} to start, as runtimes compile or load a kernel then.",
            counted(first.count, "first launch", "first launches"), time(first.total_ns));
        all.merge(first);
    }
    finding.evidence = without_trailing_blanks(finding.evidence);
    finding.next_step =
        "Build once and keep the program or module, and warm up before you measure.";
    found.push_back(finding_of(all, std::move(finding)));
}

void add_limits(const analysis::Limits& limits, Findings& found) {
    constexpr double near_percent = 60;
    for (const analysis::KernelLimits& kernel : limits.kernels) {
        const analysis::Utilization memory = kernel.memory.value_or(analysis::Utilization());
        const analysis::Utilization compute = kernel.compute.value_or(analysis::Utilization());
        const bool is_memory = memory.percent >= compute.percent;
        const analysis::Utilization& higher = is_memory ? memory : compute;
        if (higher.percent < near_percent) continue;
        std::string evidence =
            fmt::format("It reaches {:.0f}% of the peak for {}, going by {}", higher.percent,
                        is_memory ? "memory" : "arithmetic", higher.source);
        if (kernel.memory && kernel.compute) {
            evidence += fmt::format(", and {:.0f}% of that for {}",
                                    std::min(memory.percent, compute.percent),
                                    is_memory ? "arithmetic" : "memory");
        }
        found.push_back({is_memory ? "memory_bound" : "compute_bound",
                         fmt::format("{} is {}-bound", brief_name(kernel.name),
                                     is_memory ? "memory" : "compute"),
                         kernel.durations.total_ns(), evidence + ".",
                         is_memory ? "Move fewer bytes: fuse it with its neighbours, reuse data in "
                                     "shared memory, or use narrower types."
                                   : "Issue fewer instructions: --pc-sampling shows the hot lines.",
                         kernel.name});
    }
}

// The process that is furthest from the median of the others, and by how much.
struct Outlier {
    const Study::Process* process;
    std::int64_t own_ns;
    std::int64_t others_ns;
};

Outlier highest_of(std::vector<const Study::Process*> ranks, const auto& measure) {
    std::ranges::stable_sort(ranks, {}, measure);
    return {ranks.back(), measure(ranks.back()), measure(ranks[(ranks.size() - 2) / 2])};
}

// Where barriers are seen, the slow rank is the one that waits least. Elsewhere it is the one whose
// device has most to do.
std::optional<Finding> slow_rank(const Study& study) {
    std::vector<const Study::Process*> ranks;
    for (const Study::Process& process : study.processes) {
        if (process.source->catalog().origin.rank) ranks.push_back(&process);
    }
    if (ranks.size() < 2) return std::nullopt;
    const bool sees_barriers =
        std::ranges::all_of(ranks, [](auto* rank) { return rank->collective_ns > 0; });
    const auto [slow, own_ns, others_ns] = highest_of(ranks, [&](const Study::Process* rank) {
        return sees_barriers ? -static_cast<std::int64_t>(rank->collective_ns)
                             : static_cast<std::int64_t>(rank->device_time.busy_ns);
    });
    const auto lead_ns = static_cast<std::uint64_t>(own_ns - others_ns);
    if (10 * lead_ns < slow->device_time.span_ns()) return std::nullopt;
    const std::string& label = slow->source->label;
    return Finding{
        "slow_rank",
        "The others wait for " + label,
        lead_ns * (ranks.size() - 1),
        sees_barriers
            ? fmt::format(
                  "It spends {} in barriers and collectives, and the median of the others {}.",
                  time(-own_ns), time(-others_ns))
            : fmt::format("Its device is busy for {}, and the median of the others for {}.",
                          time(own_ns), time(others_ns)),
        "Compare its trace with another rank's, with warpwave diff, and even out their work.",
        label};
}

}  // namespace

std::vector<std::string> caveats_of(const analysis::Activity& activity) {
    if (activity.is_disturbed()) {
        return {"Counting and sampling hold kernels up, so the gaps between them are not judged."};
    }
    if (!activity.has_shared_device()) return {};
    return {
        "Processes share a device. Idle means without one's own work, while another's may have "
        "run."};
}

std::vector<Finding> findings_of(const Study& study) {
    constexpr double least_percent = 5;
    const analysis::Activity& activity = study.activity;
    const Delays& delays = activity.delays;
    Findings found;
    add_limits(analysis::limits_of(study.profile), found);
    if (!activity.is_disturbed()) {
        const std::optional<Finding> rank = slow_rank(study);
        if (rank) found.push_back(*rank);
        add_launch_bound(delays.launch_bound, found);
        add_idle_gaps(study, rank.has_value(), found);
        add_needless_waits(delays, found);
        add_copies(delays, found);
        add_compilation(delays, found);
    }
    add_small_grids(delays, found);

    std::uint64_t whole_ns = activity.device_time().span_ns();
    if (activity.is_disturbed()) {
        std::uint64_t counted_ns = 0;
        for (const auto& kernel : study.profile.counters.kernels)
            counted_ns += kernel.durations.total_ns();
        whole_ns = std::max(activity.device_time().busy_ns, counted_ns);
    }
    for (Finding& finding : found) {
        finding.percent = 100 * static_cast<double>(finding.at_stake_ns) /
                          static_cast<double>(std::max<std::uint64_t>(whole_ns, 1));
    }
    std::erase_if(found, [](const Finding& finding) {
        return finding.percent < least_percent || finding.at_stake_ns < ns_per_ms;
    });
    std::ranges::stable_sort(found, std::greater(), &Finding::at_stake_ns);
    return found;
}

}  // namespace warpwave::exports
