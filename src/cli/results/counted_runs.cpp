// What is made of the counters of all runs together.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "analysis/merge.hpp"
#include "cli/results/run.hpp"

namespace warpwave::cli {
namespace {

using Level = records::Notice::Level;

// A process is known again by its rank and command line, and its place among those that have the
// same.
using Likeness = std::pair<std::optional<std::uint32_t>, std::vector<std::string>>;
using Identity = std::pair<Likeness, std::size_t>;

struct Process {
    collector::ProcessFacts facts;  // in its first pass
    std::vector<analysis::PassTrace> passes;
};

std::vector<const Published*> counted_traces(const Run& run) {
    std::vector<const Published*> counted;
    for (const Published& trace : run.traces) {
        if (trace.recording.has(records::CounterValue::kind) ||
            has_lost(trace, records::CountedDispatch::kind)) {
            counted.push_back(&trace);
        }
    }
    std::ranges::sort(counted, {}, [](const Published* trace) {
        const trace::Catalog& catalog = trace->recording.catalog;
        return std::pair(catalog.origin.rank, catalog.process.start_ns);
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
        std::map<Likeness, std::size_t> seen;
        for (const Published* trace : counted_traces(runs[index])) {
            const trace::Catalog& catalog = trace->recording.catalog;
            const Likeness likeness(catalog.origin.rank, catalog.process.command);
            const Identity identity = is_alone ? Identity() : Identity(likeness, seen[likeness]++);
            const auto [place, is_new] = places.try_emplace(identity, processes.size());
            if (is_new) processes.push_back({trace->recording.facts});
            processes[place->second].passes.push_back({index + 1, trace->path()});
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
        const std::uint32_t pid = process.facts.process.pid;
        const std::string path = outputs.temporary_path(pid);
        collector::Recording recording;
        try {
            analysis::merge_passes(process.passes, notices_on(process, runs.size()), path);
            recording = collector::read_recording(path);
            recording.facts = process.facts;
        } catch (const Error&) {
            unlink(path.c_str());
            throw;
        }
        merged.push_back({std::move(recording), outputs.publish(path, process.facts)});
    }
    return merged;
}

}  // namespace warpwave::cli
