// What is made of the counters of all runs together.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/merge.hpp"
#include "base/process.hpp"
#include "cli/run.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using Level = records::Notice::Level;
using records::Tally;

bool has_results(const Published& trace) { return trace.recording.has_counter_values; }

bool has_lost_results(const Published& trace) {
    return std::ranges::any_of(trace.recording.catalog.losses, [](const records::Loss& loss) {
        return loss.kind == records::EventKind::counted_dispatch;
    });
}

bool any_trace(const std::vector<Run>& runs, bool (*is_so)(const Published&)) {
    return std::ranges::any_of(
        runs, [&](const Run& run) { return std::ranges::any_of(run.traces, is_so); });
}

void warn_of_idle_filters(const records::KernelFilter& filter, const std::vector<Run>& runs) {
    const auto total = [&](Tally tally) {
        std::uint64_t sum = 0;
        for (const Run& run : runs) sum += run.tallies[number(tally)];
        return sum;
    };
    const auto warn = [](std::string_view flag, const auto& pattern, std::string_view finding) {
        print_message(fmt::format("--kernel-{}-regex '{}' {}", flag,
                                  exports::printable(pattern.value_or("")), finding));
    };
    if (total(Tally::launched) == 0) return;
    if (total(Tally::included) == 0) {
        return warn("include", filter.include, "matched no kernel, so nothing was counted");
    }
    if (total(Tally::excluded) == total(Tally::included)) {
        return warn("exclude", filter.exclude, "left no kernel, so nothing was counted");
    }
    if (filter.exclude && total(Tally::excluded) == 0) {
        warn("exclude", filter.exclude, "matched no kernel that would have been counted");
    }
    if (total(Tally::in_range) > 0) return;
    print_message("--kernel-iteration-range matched no launch, so nothing was counted");
}

// Returns whether there is such a device.
bool warn_of_absent_devices(const records::CounterRequest& request, const std::vector<Run>& runs) {
    const std::uint32_t count = std::ranges::max(runs, {}, &Run::device_count).device_count;
    std::set<std::uint32_t> absent;
    for (const records::CounterGroup& group : request.groups) {
        for (const records::CounterChoice& choice : group) {
            if (count > 0 && choice.device >= count) absent.insert(choice.device.value_or(0));
        }
    }
    for (const std::uint32_t device : absent) {
        print_message(
            fmt::format("the program had no device {}: its last was {}", device, count - 1));
    }
    return !absent.empty();
}

// A process is known again by its command line, and its place among those that have the same.
using Identity = std::pair<std::vector<std::string>, std::size_t>;

struct Process {
    std::uint32_t first_pid = 0;
    std::vector<analysis::PassTrace> passes;
};

std::vector<const Published*> counted_traces(const Run& run) {
    std::vector<const Published*> counted;
    for (const Published& trace : run.traces) {
        if (has_results(trace) || has_lost_results(trace)) counted.push_back(&trace);
    }
    std::ranges::sort(counted, {}, [](const Published* trace) {
        return trace->recording.catalog.process.start_ns;
    });
    return counted;
}

std::vector<Process> match_processes(const std::vector<Run>& runs) {
    // A lone process may have a temporary name among its arguments.
    const bool is_alone =
        std::ranges::all_of(runs, [](const Run& run) { return counted_traces(run).size() <= 1; });
    std::vector<Process> processes;
    std::map<Identity, std::size_t> places;
    for (std::size_t index = 0; index < runs.size(); ++index) {
        std::map<std::vector<std::string>, std::size_t> seen;
        for (const Published* trace : counted_traces(runs[index])) {
            const std::vector<std::string>& words = trace->recording.catalog.process.command;
            const Identity identity = is_alone ? Identity() : Identity(words, seen[words]++);
            const auto [place, is_new] = places.try_emplace(identity, processes.size());
            if (is_new) processes.push_back({trace->recording.pid});
            processes[place->second].passes.push_back(
                {index + 1, trace->prefix + collector::trace_suffix});
        }
    }
    return processes;
}

std::vector<records::Notice> notices_on(const Process& process, std::size_t run_count) {
    std::vector<records::Notice> notices{
        {Level::note,
         fmt::format(
             "the counters come from {} runs of the program, whose launches were matched by "
             "kernel, device, iteration and shape",
             run_count)}};
    if (process.passes.size() < run_count) {
        notices.push_back({Level::warning,
                           fmt::format("the reruns differ: this process was counted in only {} of "
                                       "{} passes, or had another command line in the rest",
                                       process.passes.size(), run_count)});
    }
    return notices;
}

}  // namespace

bool check_counting(const ProfileCommand& command, const std::vector<Run>& runs) {
    const records::KernelFilter& filter = command.counters.filter;
    if (command.settings.counting == records::Counting::nothing) {
        if (filter.include || filter.exclude || !filter.iterations.empty()) {
            print_message("the kernel filters did nothing: they apply only to --pmc and --spm");
        }
        return true;
    }
    warn_of_idle_filters(filter, runs);
    const bool lacks_device = warn_of_absent_devices(command.counters, runs);
    if (any_trace(runs, has_results)) return true;
    if (!lacks_device && !any_trace(runs, has_lost_results)) return true;
    print_message(
        "none of the requested counters could be collected; warpwave list shows what each device "
        "has");
    return false;
}

std::vector<Published> merge_runs(const std::vector<Run>& runs, collector::OutputPaths& outputs) {
    std::vector<Published> merged;
    for (const Process& process : match_processes(runs)) {
        const std::string path = outputs.temporary_path(process.first_pid);
        collector::Recording recording{process.first_pid, path};
        try {
            auto [catalog, event_count] =
                analysis::merge_passes(process.passes, notices_on(process, runs.size()), path);
            recording.catalog = std::move(catalog);
            recording.events_written = event_count;
        } catch (const Error&) {
            unlink(path.c_str());
            throw;
        }
        merged.push_back({std::move(recording), outputs.publish(path, process.first_pid)});
    }
    return merged;
}

}  // namespace warpwave::cli
