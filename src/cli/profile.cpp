#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/process.hpp"
#include "cli/options.hpp"
#include "cli/streams.hpp"
#include "collector/collector.hpp"
#include "collector/environment.hpp"
#include "collector/program.hpp"
#include "export/csv.hpp"
#include "export/summary.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using collector::Recording;

struct Run {
    records::Ending ending;
    collector::Collected collected;
};

Run record(const ProfileCommand& command, const collector::HeldSignals& signals,
           collector::OutputPaths& outputs) {
    // First, so that it inherits none of the collector's files.
    const collector::SignalWitness witness;
    collector::Collector collector(command.settings, outputs);
    collector::set_up_environment(collector.run_folder(), command.injections,
                                  command.program.front());
    const collector::Program program(command.program, signals, witness);
    while (true) {
        if (const auto ending = program.wait(collector.poll(program.pid()))) {
            return {*ending, collector.finish(program.pid(), *ending)};
        }
    }
}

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

void write_outputs(const ProfileCommand& command, const Recording& recording,
                   const std::string& prefix) {
    const std::string trace_path = prefix + collector::trace_suffix;
    // Only the collector knows what a file that could not be written lacks.
    const bool prints_summary = command.prints_summary && !recording.write_failed;
    if (!prints_summary) print_outcome(recording, trace_path);
    if (prints_summary || command.prints_table || command.writes_statistics) {
        const analysis::Profile profile = analysis::profile_trace(trace_path);
        if (prints_summary) {
            print_report(fmt::format("\n{}Trace: {}\n", exports::summary(profile), trace_path));
        }
        if (command.prints_table) print_report(exports::summary_table(profile));
        if (command.writes_statistics) exports::write_statistics_csv(profile, prefix);
    }
    if (command.writes_csv) exports::write_trace_csv(trace_path, prefix);
}

}  // namespace

int run(const ProfileCommand& command) {
    collector::OutputPaths outputs(command.output_folder, command.output_prefix);
    std::optional<collector::HeldSignals> signals(std::in_place);
    auto [ending, collected] = record(command, *signals, outputs);

    std::vector<Recording>& recordings = collected.recordings;
    bool failed = collected.untraced_processes > 0 ||
                  std::any_of(recordings.begin(), recordings.end(),
                              [](const Recording& made) { return made.write_failed; });
    const bool started_a_runtime = !recordings.empty();
    const bool warned = drop_idle_processes(recordings);
    if (recordings.empty() && !warned && !failed) {
        say_nothing_was_recorded(command, started_a_runtime);
    }

    std::vector<std::pair<const Recording*, std::string>> published;
    for (const Recording& recording : recordings) {
        try {
            published.emplace_back(&recording, outputs.publish(recording.path, recording.pid));
        } catch (const Error& error) {
            for (const std::string& gap : exports::gaps(recording.catalog)) print_message(gap);
            print_message(error.what());
            failed = true;
        }
    }
    // The traces are in place, so from here on Ctrl-C costs only what can be made again.
    signals.reset();
    for (const auto& [recording, prefix] : published) {
        try {
            write_outputs(command, *recording, prefix);
        } catch (const Error& error) {
            print_message(error.what());
            failed = true;
        }
    }

    const int code = static_cast<int>(ending.code);
    if (ending.reason == records::Ending::Reason::killed) collector::die_by_signal(code);
    return code == 0 && failed ? 1 : code;
}

}  // namespace warpwave::cli
