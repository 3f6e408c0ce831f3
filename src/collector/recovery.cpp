#include "collector/recovery.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/folders.hpp"
#include "records/fields.hpp"

namespace warpwave::collector {
namespace {

using Reason = records::Ending::Reason;

namespace fs = std::filesystem;

bool is_unread(const std::string& stream_path) {
    return fs::exists(stream_path) && stream::Consumer(stream_path).note().empty();
}

// What is taken from a stream cannot be put back.
void check_room(const Store::Plan& plan) {
    const std::uint64_t wanted_bytes = (8 << 20) + plan.history_bytes;
    const fs::path folder = fs::path(plan.path).parent_path();
    std::error_code unknown;
    if (fs::space(folder, unknown).available >= wanted_bytes) return;
    throw Error("make " + std::to_string(wanted_bytes >> 20) + " MiB of room in '" +
                folder.string() + "', and try again");
}

// A stream on a disk outlives a restart, but its ticks then mean nothing.
bool is_of_this_boot(const UnfinishedTrace& unfinished) {
    return !unfinished.origin || unfinished.origin->boot_id == ProcessFacts().origin.boot_id;
}

// A process that has gone left no word of when or how.
void conclude(ProcessTrace& trace) {
    using Level = records::Notice::Level;
    const bool is_alive = trace.process_is_alive();
    trace.define(records::Notice{Level::note, "recovered after its warpwave was killed"});
    if (is_alive) {
        trace.define(records::Notice{
            Level::warning, "the process was still running; what it did later is not recorded"});
    }
    std::vector<Recording> made{
        trace.finish({is_alive ? boottime_ns() : 0, is_alive ? Reason::detached : Reason::ended})};
    CodeResolver(made).finish();
}

}  // namespace

std::vector<std::string> find_abandoned_runs() {
    std::vector<std::string> folders = records::find_run_folders();
    std::erase_if(folders, [](const std::string& folder) {
        return records::collector_is_alive(folder) || access(job_path(folder).c_str(), F_OK) != 0;
    });
    return folders;
}

std::vector<UnfinishedTrace> unfinished_traces(const std::string& run_folder) {
    std::vector<UnfinishedTrace> traces;
    const fs::path notes = records::unfinished_path(run_folder);
    for (const std::string& name : names_in(notes)) {
        if (!name.ends_with(UnfinishedTrace::suffix)) continue;
        const std::optional<std::string> bytes = read_small_file(notes / name);
        if (bytes) traces.push_back(records::decode_fields<UnfinishedTrace>(*bytes));
    }
    return traces;
}

// Not the settings' lock, which would make the program wait for us as for a collector.
Recovery::Recovery(std::string run_folder)
    : folder_(std::move(run_folder)), job_file_(job_path(folder_), O_RDONLY) {
    if (records::collector_is_alive(folder_)) throw Error("its warpwave is still running");
    if (!job_file_.try_lock()) throw Error("it is being recovered already");
    const records::OrdersFile is_of_this_version(folder_);
    settings_ = records::decode_fields<records::Settings>(
        read_small_file(records::settings_path(folder_)).value_or(""));
}

std::string Recovery::job() const { return read_small_file(job_path(folder_)).value_or(""); }

Recording Recovery::finish(UnfinishedTrace unfinished, OutputPaths& outputs) const {
    const auto describe = [&](const ProcessFacts& facts) {
        unfinished.origin = facts.origin;
        return origin_to_store(facts, settings_.stores_environment, outputs);
    };
    if (fs::exists(unfinished.stream_path) && is_of_this_boot(unfinished)) {
        check_room(unfinished.plan);
        TickConverter ticks;
        ProcessTrace trace(unfinished.stream_path, settings_.ticks, ticks);
        ticks.add({settings_.launch_ticks, settings_.launch_ns});
        if (is_unread(unfinished.stream_path)) {
            unlink(unfinished.plan.path.c_str());
            trace.start_writing({unfinished.plan.path}, describe);
            conclude(trace);
        } else if (trace.resume_writing(unfinished.plan, unfinished.start_totals(), describe)) {
            conclude(trace);
        }
    }
    Recording recording = read_recording(unfinished.plan.path);
    if (unfinished.origin) recording.facts.origin = *unfinished.origin;
    if (unfinished.launch_time != 0) recording.facts.launch_time = unfinished.launch_time;
    return recording;
}

Collected Recovery::collect(OutputPaths& outputs) {
    Collected collected;
    std::vector<UnfinishedTrace> traces = unfinished_traces(folder_);
    for (const std::string& name : names_in(folder_)) {
        const std::string path = folder_ + "/" + name;
        if (name.ends_with(records::failure_suffix)) ++collected.untraced_processes;
        if (!name.ends_with(records::stream_suffix)) continue;
        if (std::ranges::count(traces, path, &UnfinishedTrace::stream_path) > 0) continue;
        traces.push_back({path, {fs::absolute(outputs.temporary_path(0))}});
    }
    for (const UnfinishedTrace& trace : traces) {
        // Without both, it got its final name or was thrown away.
        if (!fs::exists(trace.plan.path) && !is_unread(trace.stream_path)) continue;
        collected.recordings.push_back(finish(trace, outputs));
    }
    return collected;
}

void Recovery::remove_folder() const {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

}  // namespace warpwave::collector
