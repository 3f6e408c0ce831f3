// warpwave recover
#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "cli/common/output_options.hpp"
#include "cli/common/streams.hpp"
#include "cli/results/run.hpp"
#include "cli/results/stored_job.hpp"
#include "cli/subcommands.hpp"
#include "collector/recovery.hpp"

namespace warpwave::cli {
namespace {

namespace fs = std::filesystem;
using options::Values;

// The name may have gone to a later run since.
int recover(StoredJob job, const Values& given, const auto& collect) {
    job.redirect(given);
    job.replaces = collector::RunLayout::Replaces::nothing;
    job.options.push_back({"strict", {{"no"}}});
    const File first_folder(".", O_PATH | O_DIRECTORY);
    int status = 1;
    attempt([&] {
        const ProfileCommand command = job.enter();
        collector::OutputPaths outputs = output_paths(command);
        status = deliver(command, collect(outputs), outputs);
    });
    if (fchdir(first_folder.descriptor()) != 0) throw_errno("return to", ".");
    return status;
}

int recover_run(const std::string& run_folder, const Values& given) {
    collector::Recovery recovery(run_folder);
    const StoredJob job = StoredJob::decode(recovery.job());
    print_message(
        fmt::format("recovering the run of {} in '{}'", job.program.front(), job.working_folder));
    bool is_collected = false;
    const int status = recover(job, given, [&](collector::OutputPaths& outputs) {
        collector::Collected collected = recovery.collect(outputs);
        is_collected = true;
        return collected;
    });
    if (is_collected) recovery.remove_folder();
    return status;
}

// Its run folder has gone, as after a restart of the machine, or is on another one.
int recover_file(const fs::path& path, const Values& given) {
    if (!path.string().ends_with(".wwt.part")) {
        throw Error("'" + path.string() + "' is not an unfinished trace (a .wwt.part file)");
    }
    const collector::Recording recording = collector::read_recording(path);
    const std::optional<records::Placement>& placement = recording.catalog.origin.placement;
    const std::vector<std::string>& command = recording.catalog.process.command;
    const StoredJob job{
        .working_folder = path.parent_path(),
        .options = {{"print-summary", {{"no"}}}},
        .program = {command.empty() ? "the program" : command.front()},
        .prefix = placement ? fs::path(placement->name).filename().string() : "%pid%"};
    return recover(job, given, [&](const collector::OutputPaths&) {
        return collector::Collected{{recording}};
    });
}

bool is_within(const std::string& given, const fs::path& wanted) {
    std::error_code ignored;
    const std::string path = fs::weakly_canonical(given, ignored);
    return path == wanted || path.starts_with((wanted / "").string());
}

// Whether it was writing there, or was to move its files there: that folder may not exist yet.
bool is_of(const std::string& run_folder, const fs::path& wanted) {
    const auto traces = collector::unfinished_traces(run_folder);
    for (const auto& trace : traces) {
        if (is_within(trace.plan.path, wanted)) return true;
    }
    try {
        const std::string job = read_small_file(collector::job_path(run_folder)).value_or("");
        return !traces.empty() && is_within(StoredJob::decode(job).full_prefix(), wanted);
    } catch (const Error&) {
        return false;  // a damaged run must not keep the others from being recovered
    }
}

struct Remains {
    std::set<std::string> runs;
    std::set<fs::path> files;
};

void add_remains(const std::string& path, Remains& remains) {
    std::error_code error;
    const fs::path wanted = fs::weakly_canonical(fs::current_path() / path, error);
    if (error) throw Error(fmt::format("cannot recover '{}': {}", path, error.message()));
    const fs::file_status status = fs::status(path, error);
    const bool is_folder = error || fs::is_directory(status);
    std::vector<std::string> owners = records::find_run_folders();
    std::erase_if(owners, [&](const std::string& folder) { return !is_of(folder, wanted); });
    if (error && owners.empty())
        throw Error(fmt::format("cannot recover '{}': {}", path, error.message()));
    for (const std::string& folder : owners) {
        if (!is_folder || !records::collector_is_alive(folder)) remains.runs.insert(folder);
    }
    if (owners.empty() && !is_folder) remains.files.insert(wanted);
}

Remains find_remains(const std::vector<std::string>& paths) {
    Remains remains;
    if (paths.empty()) {
        for (std::string& folder : collector::find_abandoned_runs()) {
            remains.runs.insert(std::move(folder));
        }
    }
    for (const std::string& path : paths) add_remains(path, remains);
    return remains;
}

const options::Table& recover_table() {
    static const options::Table table{
        .command = "warpwave recover",
        .usage = "[flags] [FILE.wwt.part|FOLDER...]",
        .purpose =
            "Finishes the work of a warpwave that was killed: of all yours on this machine, or of "
            "those that\nwere writing these files, or into these folders.",
        .groups = {{"Output, if not as the run asked",
                    OptionList{options::help_option()} + redirection_options()}},
        .operands = options::Operands::anywhere,
        .ends_list = [](const std::string& word) { return fs::exists(word); }};
    return table;
}

int run_recover(const options::Values& given) {
    const Remains remains = find_remains(given.operands);
    if (remains.runs.empty() && remains.files.empty()) {
        throw Error(
            "no killed warpwave has left a run here to recover; a warpwave-*.wwt.part file from "
            "another machine, or from before a restart, can be recovered by its name");
    }
    int failures = 0;
    for (const std::string& folder : remains.runs) {
        if (!attempt([&] { failures += recover_run(folder, given); })) ++failures;
    }
    for (const fs::path& path : remains.files) {
        if (!attempt([&] { failures += recover_file(path, given); })) ++failures;
    }
    return failures == 0 ? 0 : 1;
}

}  // namespace

const Subcommand recover_subcommand{recover_table, run_recover};

}  // namespace warpwave::cli
