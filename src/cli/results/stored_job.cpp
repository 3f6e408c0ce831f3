#include "cli/results/stored_job.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "cli/plan/profile_options.hpp"
#include "cli/plan/profile_table.hpp"
#include "cli/results/run.hpp"
#include "records/fields.hpp"

namespace warpwave::cli {
namespace {

namespace fs = std::filesystem;
using Replaces = collector::RunLayout::Replaces;

// These name files that may be gone by then, or a process, and say nothing of the output.
bool is_only_for_the_start(const std::string& name) {
    return name == "tool" || name == "preload" || name == "extra-counters" || name == "input" ||
           name == "pid" || name.starts_with("attach-") || name == "profile-mpi-ranks";
}

std::string own_working_folder() {
    std::error_code ignored;
    return fs::current_path(ignored);
}

}  // namespace

StoredJob StoredJob::of(const ProfileCommand& command) {
    StoredJob job{.working_folder = own_working_folder(),
                  .program = {command.program.front()},
                  .prefix = command.output.prefix,
                  .pass = command.pass,
                  .is_drop_in = command.is_drop_in,
                  .replaces = command.replaces};
    for (const options::Option* option : command.options.table().options()) {
        const options::Value* value = command.options.find(option->name());
        if (value == nullptr || is_only_for_the_start(option->name())) continue;
        job.options.push_back({option->name(), value->uses, value->source});
    }
    if (command.attachment) job.options.push_back({"start-paused", {{"yes"}}});
    return job;
}

StoredJob StoredJob::decode(const std::string& bytes) {
    auto job = records::decode_fields<StoredJob>(bytes);
    if (job.program.empty()) throw Error("the options of the run cannot be read");
    return job;
}

std::string StoredJob::encode() const { return records::encode_fields(*this); }

// A later option replaces an earlier one.
void StoredJob::redirect(const options::Values& given) {
    if (given.has("output-format"))
        options.push_back({"output-format", given.uses("output-format")});
    if (!given.has("output-directory") && !given.has("output-file")) return;
    working_folder = own_working_folder();
    options.push_back({"output-directory", {{given.setting("output-directory")}}});
    if (!given.has("output-file")) return;
    prefix = given.setting("output-file");
    has_own_prefix = true;
}

std::string StoredJob::full_prefix() const {
    const auto folder = std::ranges::find(options, "output-directory", &Option::name);
    const bool has_folder =
        folder != options.end() && !folder->uses.empty() && !folder->uses.back().empty();
    return fs::path(working_folder) / (has_folder ? folder->uses.back().back() : "") / prefix;
}

ProfileCommand StoredJob::enter() const {
    if (!working_folder.empty() && chdir(working_folder.c_str()) != 0) {
        throw_errno("enter the run's working folder", working_folder);
    }
    options::Values given(profile_table(is_drop_in));
    for (const auto& [name, uses, source] : options) {
        const options::Option* const option = given.table().find(name);
        if (option == nullptr) throw Error("the run has the unknown option --" + name);
        given.set(*option, {uses, source});
    }
    given.operands = program;
    ProfileCommand command = resolve_profile(given, is_drop_in);
    if (prefix.empty()) throw UsageError("--output-file needs a prefix that is not empty");
    command.output.prefix = prefix;
    command.pass = pass;
    command.replaces = replaces;
    return command;
}

collector::Setup setup_for(const ProfileCommand& command) {
    return {command.settings, command.counters, command.inspection, command.flight,
            StoredJob::of(command).encode()};
}

int save_snapshot(const collector::Snapshot& snapshot) {
    const StoredJob job = StoredJob::decode(snapshot.job);
    ProfileCommand command = job.enter();
    const bool is_numbered = snapshot.number > 0 && !job.has_own_prefix;
    if (is_numbered) command.output.prefix += fmt::format("_snapshot_{}", snapshot.number);
    if (!is_numbered && command.replaces == Replaces::earlier_runs) {
        command.replaces = Replaces::all_so_far;
    }
    // It comes between the program's own lines.
    if (!snapshot.cause.empty()) command.prints_summary = false;
    collector::OutputPaths outputs = output_paths(command);
    return deliver(command, {snapshot.write(outputs)}, outputs);
}

}  // namespace warpwave::cli
