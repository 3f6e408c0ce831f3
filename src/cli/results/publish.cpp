// Which traces of a run are kept, and where.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/file.hpp"
#include "base/process.hpp"
#include "cli/results/run.hpp"
#include "export/summary.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using collector::Recording;

bool is_launcher(const std::vector<std::string>& command) {
    if (command.empty()) return false;
    std::string name = std::string(file_name(command.front()));
    name = name.substr(0, name.find('.'));  // mpirun.openmpi
    for (const char* known :
         {"mpirun", "mpiexec", "orterun", "orted", "prterun", "prted", "srun"}) {
        if (name == known) return true;
    }
    return false;
}

// Removes their files. Returns whether one of them had a warning.
bool drop_if(std::vector<Recording>& recordings, const auto& is_unwanted) {
    std::set<std::string> warnings;
    std::erase_if(recordings, [&](const Recording& made) {
        if (!is_unwanted(made)) return false;
        for (const std::string& loss : exports::losses(made.catalog)) warnings.insert(loss);
        unlink(made.path.c_str());
        return true;
    });
    for (const std::string& warning : warnings) print_message(warning);
    return !warnings.empty();
}

// A process that lists the devices and uses none is kept only if there is nothing else. MPI does
// that in its launcher and in every rank, so those are never kept.
bool drop_idle_processes(std::vector<Recording>& recordings) {
    const auto has_records = [](const Recording& made) {
        return made.event_count() > 0 || !made.catalog.losses.empty();
    };
    const auto did_work = [&](const Recording& made) {
        return has_records(made) && (made.catalog.has_device() || made.uses_markers_or_openmp());
    };
    const bool any_did_work = std::ranges::any_of(recordings, did_work);
    return drop_if(recordings, [&](const Recording& made) {
        const bool is_of_mpi =
            made.catalog.origin.world_size > 1 || is_launcher(made.catalog.process.command);
        return any_did_work || is_of_mpi ? !did_work(made) : !has_records(made);
    });
}

void drop_small_traces(std::vector<Recording>& recordings, std::uint64_t minimum_bytes) {
    const std::size_t count = recordings.size();
    drop_if(recordings, [&](const Recording& made) { return made.event_bytes() < minimum_bytes; });
    if (recordings.size() == count) return;
    print_message(
        fmt::format("no files for {} of {} process{}, whose records are less than "
                    "--minimum-output-data ({})",
                    count - recordings.size(), count, count == 1 ? "" : "es",
                    exports::size_text(minimum_bytes)));
}

std::string why_nothing_was_recorded(const ProfileCommand& command, bool started_a_runtime) {
    const std::string program = exports::printable(command.program.front());
    if (is_launcher(command.program)) {
        return "no rank of " + program + " on this host did anything to trace, so there is no " +
               "trace; for other hosts, put the launcher outside: " + program + " ... warpwave " +
               "-- program";
    }
    if (command.settings.awaits_start || command.attachment) {
        return program + " did nothing to trace while recording was on, so there is no trace";
    }
    if (started_a_runtime && command.settings.starts_paused) {
        return program + " did nothing to trace after a call of roctxProfilerResume, " +
               "so there is no trace";
    }
    if (started_a_runtime) {
        return program + " did nothing that the given flags trace, so there is no trace";
    }
    std::string lacking = collector::has_cuda_backend() ? "" : "CUDA";
    if (!collector::has_amd_backend()) lacking += lacking.empty() ? "HSA" : " and HSA";
    return program + " used no OpenCL, CUDA or AMD device, so there is no trace" +
           (lacking.empty() ? "" : " (this warpwave was built without " + lacking + ")");
}

void say_nothing_was_recorded(const ProfileCommand& command, bool started_a_runtime,
                              const collector::OutputPaths& outputs) {
    std::string text = why_nothing_was_recorded(command, started_a_runtime);
    if (!command.settings.ranks.ranges.empty()) {
        text += "; only the ranks of --profile-mpi-ranks were recorded";
    }
    collector::ProcessFacts facts;
    facts.process.command = command.program;
    const std::string earlier = outputs.earlier_trace(facts);
    print_message(earlier.empty() ? text : text + "; '" + earlier + "' is from an earlier run");
}

// With the launcher inside. False if ranks were listed that the job does not have.
bool check_ranks(const records::RankChoice& choice, const std::vector<Recording>& recordings) {
    if (records::own_rank(choice).world_size > 1) return true;
    std::vector<const records::Origin*> origins;
    std::uint32_t world_size = 0;
    for (const Recording& recording : recordings) {
        origins.push_back(&recording.facts.origin);
        if (origins.back()->rank) world_size = std::max(world_size, origins.back()->world_size);
    }
    if (world_size == 0) return true;
    if (const auto missing = missing_ranks(origins); !missing.empty()) {
        print_message(fmt::format(
            "{} of {} used no device on this host. Ranks on other hosts are recorded only with the "
            "launcher outside, as in: mpirun -n {} warpwave -- program",
            ranks_text(missing), world_size, world_size));
    }
    const std::optional<std::string> mistake = why_not_of_job(choice, world_size);
    if (mistake) print_message(*mistake);
    return !mistake;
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

collector::OutputPaths output_paths(const ProfileCommand& command) {
    const exports::Settings& output = command.output;
    const std::string table_name = output.tables.goes_to_file() ? output.tables.destination : "";
    return {output.folder,
            output.prefix,
            {command.pass, table_name, command.settings.ranks, command.replaces}};
}

Run publish(const ProfileCommand& command, const records::Ending& ending,
            collector::Collected collected, collector::OutputPaths& outputs) {
    Run run{.ending = ending, .has_failed = collected.untraced_processes > 0};
    std::vector<Recording>& recordings = collected.recordings;
    for (const Recording& recording : recordings) add_up(recording, run);
    if (!command.attachment && !check_ranks(command.settings.ranks, recordings))
        run.has_failed = true;
    const bool started_a_runtime = !recordings.empty();
    const bool warned = drop_idle_processes(recordings);
    const auto has_gaps = [](const Recording& made) {
        return !exports::gaps(made.catalog).empty();
    };
    run.is_incomplete = warned || std::ranges::any_of(recordings, has_gaps);
    if (recordings.empty() && !warned && !run.has_failed) {
        say_nothing_was_recorded(command, started_a_runtime, outputs);
    }
    drop_small_traces(recordings, command.minimum_output_bytes);
    for (Recording& recording : recordings) {
        try {
            std::string prefix = outputs.publish(recording.path, recording.facts);
            run.traces.push_back({std::move(recording), std::move(prefix)});
        } catch (const Error& error) {
            for (const std::string& gap : exports::gaps(recording.catalog)) print_message(gap);
            print_message(error.what());
            run.has_failed = true;
        }
    }
    return run;
}

}  // namespace warpwave::cli
