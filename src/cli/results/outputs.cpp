// The files and reports that are made from a trace.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/process.hpp"
#include "cli/common/streams.hpp"
#include "cli/common/writing.hpp"
#include "cli/plan/resolved_options.hpp"
#include "cli/results/run.hpp"
#include "export/inspection_summary.hpp"
#include "export/job_summary.hpp"
#include "export/json/config.hpp"
#include "export/period_log.hpp"
#include "export/summary.hpp"
#include "export/text.hpp"
#include "export/thread_traces.hpp"
#include "options/variables.hpp"

namespace warpwave::cli {
namespace {

using collector::Recording;

Announcing announcing_of(const ProfileCommand& command) {
    return command.is_drop_in ? Announcing::as_rocprofv3 : Announcing::briefly;
}

bool logs_periods(const ProfileCommand& command) {
    const std::string answer = environment_variable("ROCPROF_COLLECTION_PERIOD_TESTING");
    return !command.settings.periods.empty() && !answer.empty() &&
           options::is_true_as_variable(answer);
}

void print_outcome(const Recording& recording, const std::string& trace_path, bool has_tables) {
    const std::vector<std::string> gaps = exports::gaps(recording.catalog);
    print_message(fmt::format("wrote {} ({} records{})", trace_path,
                              exports::with_separators(recording.event_count()),
                              gaps.empty() ? ", none lost" : ""));
    if (!gaps.empty() || has_tables) print_message(exports::completeness(recording.catalog));
    for (const std::string& gap : gaps) print_message(gap);
    // Only the file has the names of the kernels.
    const bool names_kernels = !recording.catalog.in_progress.launches.empty();
    const trace::Catalog catalog = names_kernels && !recording.write_failed
                                       ? collector::read_recording(trace_path).catalog
                                       : recording.catalog;
    for (const std::string& note : exports::notes(catalog)) print_message(note);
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

// The settings and whatever else is not made of the events.
void write_notes_on_run(const ProfileCommand& command, const exports::Request& request) {
    if (command.writes_config) {
        announce(exports::json::write_config(request, resolved_options(command)),
                 announcing_of(command));
    }
    if (logs_periods(command)) {
        exports::write_period_log(request.timeline.sources.front().catalog(), request.prefix);
    }
}

bool write_files(const ProfileCommand& command, const Published& trace) {
    if (command.output.formats.empty() && !command.writes_config && !logs_periods(command)) {
        return true;
    }
    analysis::Timeline timeline = analysis::open_timeline({trace.path()});
    write_notes_on_run(command, {timeline, command.output, trace.prefix});
    return write_formats(timeline, command.output, trace.prefix, announcing_of(command));
}

analysis::Profile print_summary(const std::string& path, const analysis::Naming& naming) {
    const analysis::Source source(path);
    analysis::Study study = analysis::study_of({&source, 1}, naming);
    print_report(
        fmt::format("\n{}Trace: {}\n", exports::summary(study, screen_of(STDERR_FILENO)), path));
    return std::move(study.profile);
}

void print_reports(const ProfileCommand& command, const Published& trace, bool prints_summary) {
    const exports::Settings& output = command.output;
    if (!prints_summary) print_outcome(trace.recording, trace.path(), output.tables.is_wanted());
    const bool is_inspected = command.settings.inspects_kernels && !trace.recording.write_failed;
    if (!prints_summary && !output.tables.is_wanted() && !is_inspected) return;
    const analysis::Profile profile = prints_summary
                                          ? print_summary(trace.path(), output.naming)
                                          : analysis::profile_trace(trace.path(), output.naming);
    if (!prints_summary) print_missing_findings(profile);
    if (output.tables.is_wanted()) {
        write_tables(profile, output.tables, trace.prefix, announcing_of(command));
    }
}

void print_job_summary(const ProfileCommand& command, const std::vector<Published>& traces) {
    std::vector<std::string> paths;
    paths.reserve(traces.size());
    for (const Published& trace : traces) paths.push_back(trace.path());
    print_report("\n" + exports::job_summary(analysis::open_timeline(paths), command.output.naming,
                                             screen_of(STDERR_FILENO)));
}

// Only the collector knows what a file that could not be written lacks.
bool can_be_summarized(const Published& trace) { return !trace.recording.write_failed; }

bool is_whole_job(const std::vector<Published>& traces) {
    return traces.size() > 1 && std::ranges::all_of(traces, [](const Published& trace) {
               return can_be_summarized(trace) && trace.recording.catalog.origin.world_size > 1;
           });
}

}  // namespace

bool write_outputs(const ProfileCommand& command, const std::vector<Published>& traces) {
    const bool prints_job = command.prints_summary && is_whole_job(traces);
    bool is_done = true;
    for (const Published& trace : traces) {
        bool has_files = false;
        attempt([&] {
            print_reports(command, trace,
                          command.prints_summary && !prints_job && can_be_summarized(trace));
            if (trace.recording.has(records::ProbedDispatch::kind)) {
                write_thread_traces(trace.path(), trace.prefix);
            }
            has_files = write_files(command, trace);
        });
        is_done &= has_files;
    }
    if (prints_job) is_done &= attempt([&] { print_job_summary(command, traces); });
    return is_done;
}

bool satisfies_strict(const ProfileCommand& command, const Run& run) {
    if (!run.is_incomplete || !command.options.is_on("strict")) return true;
    print_message(strict_failure);
    return false;
}

int deliver(const ProfileCommand& command, collector::Collected collected,
            collector::OutputPaths& outputs) {
    const Run run = publish(command, {}, std::move(collected), outputs);
    const bool has_files = write_outputs(command, run.traces);
    return satisfies_strict(command, run) && has_files && !run.has_failed ? 0 : 1;
}

}  // namespace warpwave::cli
