// What is made of the counters of all runs together.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "analysis/merge.hpp"
#include "cli/run.hpp"

namespace warpwave::cli {
namespace {

using Level = records::Notice::Level;

// A process is known again by its command line, and its place among those that have the same.
using Identity = std::pair<std::vector<std::string>, std::size_t>;

struct Process {
    std::uint32_t first_pid = 0;
    std::vector<analysis::PassTrace> passes;
};

std::vector<const Published*> counted_traces(const Run& run) {
    std::vector<const Published*> counted;
    for (const Published& trace : run.traces) {
        if (trace.recording.has_counter_values || has_lost(trace, records::CountedDispatch::kind)) {
            counted.push_back(&trace);
        }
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
