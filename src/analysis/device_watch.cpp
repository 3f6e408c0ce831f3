#include "analysis/device_watch.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace warpwave::analysis {
namespace {

using records::CopyOperation;

constexpr std::uint64_t long_gap_ns = ns_per_ms;
constexpr std::uint64_t launches_per_run = 32;
constexpr std::uint64_t small_copy_bytes = 64 << 10;
constexpr std::uint64_t brief_kernel_ns = 20'000;  // its grid matters less than its launch

std::uint64_t overlap_ns(const HostHistory::LongSpan& span, std::uint64_t from_ns,
                         std::uint64_t to_ns) {
    return std::clamp(span.end_ns, from_ns, to_ns) - std::clamp(span.start_ns, from_ns, to_ns);
}

}  // namespace

std::uint64_t workgroup_count(const records::Extent<std::uint64_t>& grid,
                              const records::Extent<std::uint32_t>& workgroup) {
    const auto along = [](std::uint64_t items, std::uint64_t size) {
        return size <= 1 ? items : (items + size - 1) / size;
    };
    return along(grid.x, workgroup.x) * along(grid.y, workgroup.y) * along(grid.z, workgroup.z);
}

DeviceWatch::DeviceWatch(const Source& source, AgentId agent, HostHistory& host, Delays& delays)
    : catalog_(source.catalog()), host_(host), delays_(delays) {
    const auto described = catalog_.agents.find(agent);
    if (described != catalog_.agents.end()) compute_units_ = described->second.compute_units;
    for (const auto& [start_ns, end_ns] : catalog_.pauses) {
        pauses_.push_back({source.on_timeline(start_ns), source.on_timeline(end_ns)});
    }
}

bool DeviceWatch::has_pause(std::uint64_t from_ns, std::uint64_t to_ns) const {
    const auto pause = std::ranges::upper_bound(pauses_, from_ns, {}, &records::Pause::end_ns);
    return pause != pauses_.end() && pause->start_ns < to_ns;
}

DeviceWatch::Step DeviceWatch::step_to(const records::DeviceWork& work) {
    end_small_launch(work.start_ns);
    if (busy_until_ns_ == 0 ||
        (work.start_ns > busy_until_ns_ && has_pause(busy_until_ns_, work.start_ns))) {
        busy_until_ns_ = work.start_ns;
    }
    const std::uint64_t from_ns = std::max(work.start_ns, busy_until_ns_);
    const Step step{busy_until_ns_, from_ns - busy_until_ns_,
                    std::max(work.end_ns, from_ns) - from_ns};
    busy_until_ns_ = from_ns + step.busy_ns;
    time_.idle_ns += step.gap_ns;
    time_.busy_ns += step.busy_ns;
    return step;
}

void DeviceWatch::add(const records::KernelDispatch& dispatch, const std::string& name,
                      const Submitter& submitter) {
    const records::DeviceWork& work = dispatch.work;
    Step step = step_to(work);
    const bool starts_alone = step.busy_ns == work.end_ns - work.start_ns;
    // What comes before the first kernel is the program's set-up.
    if (launched_.empty()) step.gap_ns = 0;
    if (launched_.insert(dispatch.kernel).second && submitter && submitter->is_call) {
        const std::uint64_t since_call_ns =
            work.start_ns - std::min(submitter->start_ns, work.start_ns);
        const std::uint64_t preparing_ns = std::min(since_call_ns, step.gap_ns);
        if (preparing_ns >= long_gap_ns) {
            delays_.first_launches.add(work.start_ns - preparing_ns, preparing_ns);
            step.gap_ns -= preparing_ns;
        }
    }
    explain(step, work, submitter);

    if (!starts_alone || step.busy_ns < brief_kernel_ns ||
        work.timing != records::Timing::measured) {
        return;
    }
    const std::uint64_t groups = workgroup_count(dispatch.grid, dispatch.workgroup);
    if (groups > 0 && groups <= compute_units_ / 2 && !is_collective(name)) {
        small_launch_ = {&name, groups, work.start_ns, work.end_ns};
    }
}

void DeviceWatch::add(const records::MemoryCopy& copy, const Submitter& submitter) {
    Step step = step_to(copy.work);
    const bool crosses = copy.operation == CopyOperation::host_to_device ||
                         copy.operation == CopyOperation::device_to_host;
    if (crosses && copy.size_bytes < small_copy_bytes) {
        const std::uint64_t gap_ns = step.gap_ns < long_gap_ns ? std::exchange(step.gap_ns, 0) : 0;
        delays_.small_copies.add(copy.work.start_ns - gap_ns, gap_ns + step.busy_ns);
        delays_.small_copies.size_bytes += copy.size_bytes;
        if (step.gap_ns == 0) return;
    } else if (crosses && copy.pageable != 0) {
        delays_.pageable_copies.add(copy.work.start_ns, copy.work.end_ns - copy.work.start_ns);
        delays_.pageable_copies.size_bytes += copy.size_bytes;
    }
    if (!launched_.empty()) explain(step, copy.work, submitter);
}

void DeviceWatch::explain(Step step, const records::DeviceWork& work, const Submitter& submitter) {
    if (step.gap_ns >= long_gap_ns) {
        // Once it had the work, the device did not wait for the host.
        std::uint64_t to_ns = step.gap_start_ns + std::exchange(step.gap_ns, 0);
        if (submitter && submitter->is_call) to_ns = std::min(to_ns, submitter->end_ns);
        if (to_ns > step.gap_start_ns) {
            blame_host(work.thread, submitter ? submitter->prelude : HostHistory::Prelude(),
                       step.gap_start_ns, to_ns);
        }
    } else if (submitter && submitter->needless_wait != nullptr && step.gap_ns > 0) {
        delays_.needless_waits[*submitter->needless_wait->name].add(step.gap_start_ns,
                                                                    std::exchange(step.gap_ns, 0));
    }
    extend_run(step);
}

void DeviceWatch::blame_host(ThreadId thread, HostHistory::Prelude prelude, std::uint64_t from_ns,
                             std::uint64_t to_ns) {
    const auto matters = [&](std::uint64_t part_ns) { return part_ns > (to_ns - from_ns) / 10; };
    std::uint64_t own_code_ns = to_ns - from_ns;
    const auto blame = [&](const HostHistory::Function& function, std::uint64_t start_ns,
                           std::uint64_t part_ns) {
        const std::string& name = *function.name;
        Cost& cost = function.role == CallRole::compiles ? delays_.compilations[name]
                                                         : delays_.idle_gaps[{name}];
        cost.add(std::max(start_ns, from_ns), part_ns);
        own_code_ns -= std::min(own_code_ns, part_ns);
    };
    TextId range{};
    for (const HostHistory::LongSpan& span : host_.long_spans_of(thread)) {
        const std::uint64_t shared_ns = overlap_ns(span, from_ns, to_ns);
        if (span.function == nullptr) {
            if (shared_ns > (to_ns - from_ns) / 2) range = span.text;
        } else if (matters(shared_ns)) {
            blame(*span.function, span.start_ns, shared_ns);
            if (span.function == prelude.function) prelude = {};
        }
    }
    // Many brief calls, less what may have come before the gap.
    const std::uint64_t earlier_ns = from_ns - std::min(prelude.since_ns, from_ns);
    const std::uint64_t brief_ns =
        std::min(prelude.spent_ns - std::min(earlier_ns, prelude.spent_ns), own_code_ns);
    if (matters(brief_ns)) blame(*prelude.function, prelude.since_ns, brief_ns);
    if (!matters(own_code_ns)) return;
    delays_.idle_gaps[{"", range != TextId::none ? catalog_.text(range) : ""}].add(from_ns,
                                                                                   own_code_ns);
}

void DeviceWatch::extend_run(const Step& step) {
    if (run_.launches++ == 0) run_.start_ns = busy_until_ns_ - step.busy_ns - step.gap_ns;
    run_.busy_ns += step.busy_ns;
    run_.idle_ns += step.gap_ns;
    if (run_.launches < launches_per_run) return;
    const Run run = std::exchange(run_, {});
    if (2 * run.idle_ns <= run.busy_ns) return end_stretch();
    if (stretch_end_ns_ == 0) stretch_start_ns_ = run.start_ns;
    stretch_end_ns_ = busy_until_ns_;
    delays_.launch_bound.launches += run.launches;
    delays_.launch_bound.busy_ns += run.busy_ns;
    delays_.launch_bound.idle_ns += run.idle_ns;
}

void DeviceWatch::end_stretch() {
    if (const std::uint64_t end_ns = std::exchange(stretch_end_ns_, 0); end_ns != 0) {
        delays_.launch_bound.stretches.add(stretch_start_ns_, end_ns - stretch_start_ns_);
    }
}

void DeviceWatch::end_small_launch(std::uint64_t time_ns) {
    if (!small_launch_) return;
    const auto [name, groups, start_ns, end_ns] = *std::exchange(small_launch_, std::nullopt);
    const std::uint64_t alone_ns = std::min(time_ns, end_ns) - start_ns;
    delays_.small_grids[{*name, groups, compute_units_}].add(
        start_ns, alone_ns - alone_ns / compute_units_ * groups);
}

DeviceTime DeviceWatch::finish() {
    end_small_launch(busy_until_ns_);
    end_stretch();
    return time_;
}

}  // namespace warpwave::analysis
