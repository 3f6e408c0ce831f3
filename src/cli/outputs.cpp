// What becomes of the traces of one run.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/process.hpp"
#include "cli/run.hpp"
#include "cli/streams.hpp"
#include "export/csv.hpp"
#include "export/inspection_summary.hpp"
#include "export/summary.hpp"
#include "export/text.hpp"
#include "export/thread_traces.hpp"

namespace warpwave::cli {
namespace {

using collector::Recording;

// Launchers such as mpirun list the devices and use none. Their traces are kept only if there is
// nothing else, so that they do not take the prefix from the process that did the work.
// Returns whether a dropped one had a warning.
bool drop_idle_processes(std::vector<Recording>& recordings) {
    const auto has_records = [](const Recording& made) {
        return made.events_written > 0 || !made.catalog.losses.empty();
    };
    const auto did_work = [&](const Recording& made) {
        return has_records(made) && (made.catalog.has_device() || made.uses_markers_or_openmp);
    };
    const bool any_did_work = std::any_of(recordings.begin(), recordings.end(), did_work);
    std::set<std::string> warnings;
    std::erase_if(recordings, [&](const Recording& made) {
        if (any_did_work ? did_work(made) : has_records(made)) return false;
        for (const std::string& gap : exports::gaps(made.catalog)) warnings.insert(gap);
        unlink(made.path.c_str());
        return true;
    });
    for (const std::string& warning : warnings) print_message(warning);
    return !warnings.empty();
}

void say_nothing_was_recorded(const ProfileCommand& command, bool started_a_runtime) {
    const std::string program = exports::printable(command.program.front());
    if (started_a_runtime && command.settings.starts_paused) {
        print_message(program + " did nothing to trace after a call of roctxProfilerResume, " +
                      "so there is no trace");
    } else if (started_a_runtime) {
        print_message(program + " did nothing that the given flags trace, so there is no trace");
    } else {
        std::string lacking = collector::has_cuda_backend() ? "" : "CUDA";
        if (!collector::has_amd_backend()) lacking += lacking.empty() ? "HSA" : " and HSA";
        print_message(
            program + " used no OpenCL, CUDA or AMD device, so there is no trace" +
            (lacking.empty() ? "" : " (this warpwave was built without " + lacking + ")"));
    }
}

void print_outcome(const Recording& recording, const std::string& trace_path) {
    const std::vector<std::string> gaps = exports::gaps(recording.catalog);
    print_message(fmt::format("wrote {} ({} records{})", trace_path,
                              exports::with_separators(recording.events_written),
                              gaps.empty() ? ", none lost" : ""));
    for (const std::string& gap : gaps) print_message(gap);
    for (const std::string& note : exports::notes(recording.catalog)) print_message(note);
}

void print_missing_findings(const analysis::Profile& profile) {
    for (const std::string& text : exports::inspection_warnings(profile)) print_message(text);
    for (const std::string& text : exports::inspection_notes(profile)) print_message(text);
}

void write_thread_traces(const std::string& trace_path, const std::string& prefix) {
    const std::vector<std::string> paths = exports::write_thread_traces(trace_path, prefix);
    if (paths.size() == 1) print_message("wrote " + paths.front());
    if (paths.size() <= 1) return;
    print_message(fmt::format("wrote {} thread traces, {}_dispatch_*.att", paths.size(), prefix));
}

void make_outputs(const ProfileCommand& command, const Recording& recording,
                  const std::string& prefix) {
    const std::string trace_path = prefix + collector::trace_suffix;
    // Only the collector knows what a file that could not be written lacks.
    const bool prints_summary = command.prints_summary && !recording.write_failed;
    if (!prints_summary) print_outcome(recording, trace_path);
    const bool is_inspected = command.settings.inspects_kernels && !recording.write_failed;
    if (prints_summary || command.prints_table || command.writes_statistics || is_inspected) {
        const analysis::Profile profile = analysis::profile_trace(trace_path);
        if (!prints_summary) print_missing_findings(profile);
        if (prints_summary) {
            print_report(fmt::format("\n{}Trace: {}\n", exports::summary(profile), trace_path));
        }
        if (command.prints_table) print_report(exports::summary_table(profile));
        if (command.writes_statistics) exports::write_statistics_csv(profile, prefix);
    }
    if (recording.has_probed_dispatches) write_thread_traces(trace_path, prefix);
    if (command.writes_csv) exports::write_trace_csv(trace_path, prefix);
}

void add_up(const Recording& recording, Run& run) {
    if (recording.write_failed || !exports::errors(recording.catalog).empty()) {
        run.has_failed = true;
    }
    for (std::size_t index = 0; index < records::tally_count; ++index) {
        run.tallies[index] += recording.tallies[index];
    }
    for (const auto& [id, agent] : recording.catalog.agents) {
        if (agent.type != records::AgentType::gpu) continue;
        run.device_count = std::max(run.device_count, records::device_index(id) + 1);
    }
}

}  // namespace

Run publish(const ProfileCommand& command, const records::Ending& ending,
            collector::Collected collected, collector::OutputPaths& outputs) {
    Run run{.ending = ending, .has_failed = collected.untraced_processes > 0};
    std::vector<Recording>& recordings = collected.recordings;
    for (const Recording& recording : recordings) add_up(recording, run);
    const bool started_a_runtime = !recordings.empty();
    const bool warned = drop_idle_processes(recordings);
    if (recordings.empty() && !warned && !run.has_failed) {
        say_nothing_was_recorded(command, started_a_runtime);
    }
    for (Recording& recording : recordings) {
        try {
            std::string prefix = outputs.publish(recording.path, recording.pid);
            run.traces.push_back({std::move(recording), std::move(prefix)});
        } catch (const Error& error) {
            for (const std::string& gap : exports::gaps(recording.catalog)) print_message(gap);
            print_message(error.what());
            run.has_failed = true;
        }
    }
    return run;
}

bool write_outputs(const ProfileCommand& command, const Published& trace) {
    try {
        make_outputs(command, trace.recording, trace.prefix);
        return true;
    } catch (const Error& error) {
        print_message(error.what());
        return false;
    }
}

}  // namespace warpwave::cli
