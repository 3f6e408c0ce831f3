// Explains why runs gave fewer results than the flags asked for.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/process.hpp"
#include "cli/results/run.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using records::Tally;
using Runs = std::vector<Run>;

bool any_trace(const Runs& runs, const auto& is_so) {
    return std::ranges::any_of(
        runs, [&](const Run& run) { return std::ranges::any_of(run.traces, is_so); });
}

bool any_has(const Runs& runs, records::EventKind kind) {
    return any_trace(runs, [&](const Published& trace) { return trace.recording.has(kind); });
}

bool any_has_lost(const Runs& runs, records::EventKind kind) {
    return any_trace(runs, [&](const Published& trace) { return has_lost(trace, kind); });
}

std::uint64_t total(const Runs& runs, Tally tally) {
    std::uint64_t sum = 0;
    for (const Run& run : runs) sum += run.tallies[number(tally)];
    return sum;
}

// `done` is what happens to the kernels that are chosen.
void warn_of_idle_filters(const records::KernelFilter& filter, const Runs& runs,
                          const std::string& done) {
    const auto warn = [](std::string_view flag, const auto& pattern, const std::string& finding) {
        print_message(fmt::format("--kernel-{}-regex '{}' {}", flag,
                                  exports::printable(pattern.value_or("")), finding));
    };
    if (total(runs, Tally::launched) == 0) return;
    if (total(runs, Tally::included) == 0) {
        return warn("include", filter.include, "matched no kernel, so nothing was " + done);
    }
    if (total(runs, Tally::excluded) == total(runs, Tally::included)) {
        return warn("exclude", filter.exclude, "left no kernel, so nothing was " + done);
    }
    if (filter.exclude && total(runs, Tally::excluded) == 0) {
        warn("exclude", filter.exclude, "matched no kernel that would have been " + done);
    }
    if (total(runs, Tally::in_range) > 0) return;
    print_message("--kernel-iteration-range matched no launch, so nothing was " + done);
}

// Returns whether there is such a device.
bool warn_of_absent_devices(std::set<std::uint32_t> devices, const Runs& runs) {
    const std::uint32_t count = std::ranges::max(runs, {}, &Run::device_count).device_count;
    std::erase_if(devices, [&](std::uint32_t device) { return count == 0 || device < count; });
    for (const std::uint32_t device : devices) {
        print_message(
            fmt::format("the program had no device {}: its last was {}", device, count - 1));
    }
    return !devices.empty();
}

bool check_counters(const records::CounterRequest& request, const Runs& runs) {
    std::set<std::uint32_t> devices;
    for (const records::CounterGroup& group : request.groups) {
        for (const records::CounterChoice& choice : group) {
            if (choice.device) devices.insert(*choice.device);
        }
    }
    const bool lacks_device = warn_of_absent_devices(devices, runs);
    if (any_has(runs, records::CounterValue::kind)) return true;
    if (!lacks_device && !any_has_lost(runs, records::CountedDispatch::kind)) return true;
    print_message(
        "none of the requested counters could be collected; warpwave list shows what each device "
        "has");
    return false;
}

void say_none_could_be(std::string_view done) {
    print_message(fmt::format(
        "no kernel could be {}; warpwave list --pc-sampling shows what each device offers", done));
}

bool check_probes(const records::ProbeRequest& request, const Runs& runs) {
    const std::vector<std::uint32_t> devices =
        request.trace.value_or(records::TraceRequest()).devices;
    const bool lacks_device = warn_of_absent_devices({devices.begin(), devices.end()}, runs);
    if (any_has(runs, records::ProbedDispatch::kind)) return true;
    if (any_has_lost(runs, records::ProbedDispatch::kind) || lacks_device) {
        say_none_could_be(request.trace ? "traced" : "counted");
        return false;
    }
    if (!devices.empty() && total(runs, Tally::launched) == 0) {
        print_message("no kernel ran on the devices of --att-gpu-index, so nothing was traced");
    }
    return true;
}

// Here a kernel is `included` if its agent is sampled.
bool check_sampling(const Runs& runs) {
    if (total(runs, Tally::launched) == 0 || total(runs, Tally::included) > 0) return true;
    say_none_could_be("sampled");
    return false;
}

}  // namespace

bool has_lost(const Published& trace, records::EventKind kind) {
    return std::ranges::count(trace.recording.catalog.losses, kind, &records::Loss::kind) > 0;
}

bool check_results(const ProfileCommand& command, const Runs& runs) {
    const auto& [sampling, probes] = command.inspection;
    const records::KernelFilter& filter = command.counters.filter;
    const bool has_counters = command.settings.counting != records::Counting::nothing;
    if (has_counters || probes) {
        warn_of_idle_filters(filter, runs, !has_counters && probes->trace ? "traced" : "counted");
    } else if (filter.include || filter.exclude || !filter.iterations.empty()) {
        print_message(
            "the kernel filters did nothing: they apply only to --pmc, --spm, --att and "
            "--instruction-counts");
    }
    if (sampling) return check_sampling(runs);
    const bool has_findings = !probes || check_probes(*probes, runs);
    return (!has_counters || check_counters(command.counters, runs)) && has_findings;
}

}  // namespace warpwave::cli
