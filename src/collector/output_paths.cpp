#include "collector/output_paths.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "base/error.hpp"
#include "base/folders.hpp"
#include "base/process.hpp"
#include "trace/pass_folders.hpp"

namespace warpwave::collector {
namespace {

namespace fs = std::filesystem;

fs::path nearest_existing_folder(const std::string& prefix) {
    std::error_code ignored;
    fs::path folder = fs::path(prefix).parent_path();
    while (folder.has_relative_path() && !fs::exists(fs::symlink_status(folder, ignored))) {
        folder = folder.parent_path();
    }
    return folder.empty() ? "." : folder;
}

void check_name_lengths(const std::string& prefix) {
    constexpr std::size_t room_for_suffixes = 48;  // a rank or pid, and the longest file name
    const std::string longest = prefix + std::string(room_for_suffixes, '_');
    bool fits = longest.size() < PATH_MAX;
    for (const fs::path& name : fs::path(longest)) fits = fits && name.string().size() <= NAME_MAX;
    if (fits) return;
    throw Error(
        fmt::format("the output path is too long: a prefix may have {} bytes, a folder's "
                    "name {}, and the whole {}",
                    NAME_MAX - room_for_suffixes, NAME_MAX, PATH_MAX - room_for_suffixes));
}

// A pass's folder goes between the two. A prefix that leads out of the output folder must still
// keep the passes apart.
std::pair<fs::path, fs::path> around_pass(const fs::path& folder, const fs::path& prefix) {
    if (prefix.is_absolute() || std::find(prefix.begin(), prefix.end(), "..") != prefix.end()) {
        return {folder / prefix.parent_path(), prefix.filename()};
    }
    return {folder, prefix};
}

// Its time becomes the present, by which other processes tell that this job is theirs.
void move_trace(const fs::path& from, const fs::path& to, std::error_code& error) {
    utimensat(AT_FDCWD, from.c_str(), nullptr, 0);
    fs::rename(from, to, error);
    if (error != std::errc::cross_device_link) return;
    const bool is_copied = fs::copy_file(from, to, error);
    unlink((is_copied ? from : to).c_str());
}

// As far as they are empty.
void remove_folders_up_to(const std::string& pass, fs::path folder) {
    while (rmdir(folder.c_str()) == 0 && folder.filename() != pass) folder = folder.parent_path();
}

}  // namespace

OutputPaths::OutputPaths(std::string folder, std::string prefix, RunLayout layout)
    : folder_(std::move(folder)), prefix_(std::move(prefix)), layout_(std::move(layout)) {
    const ProcessFacts own(getpid());
    const std::string example = prefix_for(own, layout_.pass);
    check_name_lengths(example);
    // Only creating a file tells: access() knows nothing of quotas, or of what /proc denies root.
    const std::string probe = temporary_path(getpid());
    const int descriptor = open(probe.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) throw_errno("write to the output folder", fs::path(example).parent_path());
    close(descriptor);
    // All the passes are one run, which began with the first of these objects.
    const ThisRun now{written_at_ns(probe).value_or(0),
                      static_cast<std::int64_t>(boottime_ns()) - own.origin.clock_offset_ns,
                      own.origin.boot_id};
    unlink(probe.c_str());
    static const ThisRun first = now;
    run_ = layout_.replaces == RunLayout::Replaces::all_so_far ? now : first;
    run_.rank = records::own_rank(layout_.ranks);
    run_.choice = layout_.ranks;
}

std::string OutputPaths::prefix_for(const ProcessFacts& facts, const std::string& pass) const {
    const auto [folder, rest] =
        around_pass(expand_placeholders(folder_, facts), expand_placeholders(prefix_, facts));
    return (pass.empty() ? folder : folder / pass) / rest;
}

std::string OutputPaths::temporary_path(std::uint32_t pid) {
    // Containers can share a host name and a pid.
    return nearest_existing_folder(prefix_for(pid, layout_.pass)) /
           fmt::format("warpwave-{}-{}-{}.wwt.part", host_name(), getpid(), boottime_ns());
}

records::Placement OutputPaths::placement_of(const ProcessFacts& facts) const {
    return {fs::path(prefix_for(facts, layout_.pass)).filename(),
            layout_.pass,
            layout_.table_name,
            run_.rank.number,
            run_.rank.world_size,
            run_.rank.launch_id};
}

// Returns the largest world size among them.
std::uint32_t OutputPaths::remove_earlier_traces(const ProcessFacts& facts,
                                                 const std::string& pass) const {
    const std::string wanted = prefix_for(facts, pass);
    const std::vector<EarlierTrace> traces = find_earlier_traces(wanted, pass, run_);
    if (traces.empty()) return 0;
    std::uint32_t world_size = 0;
    {
        const PrefixLock lock(wanted);
        for (const EarlierTrace& trace : traces) {
            trace.remove();
            world_size = std::max(world_size, trace.origin.world_size);
        }
    }
    if (!pass.empty()) remove_folders_up_to(pass, fs::path(wanted).parent_path());
    return world_size;
}

// Likewise.
std::uint32_t OutputPaths::remove_earlier_passes(const ProcessFacts& facts) {
    if (!cleared_.insert(prefix_for(facts, "")).second) return 0;
    const fs::path folder =
        around_pass(expand_placeholders(folder_, facts), expand_placeholders(prefix_, facts)).first;
    std::uint32_t earlier_size = remove_earlier_traces(facts, "");
    for (const std::string& name : names_in(folder)) {
        if (!trace::is_pass_folder(name)) continue;
        earlier_size = std::max(earlier_size, remove_earlier_traces(facts, name));
    }
    return earlier_size;
}

// With the rank in the prefix, no process of this job would replace the ranks that the job lacks.
void OutputPaths::remove_earlier_run(const ProcessFacts& facts) {
    constexpr std::uint32_t max_ranks = 1 << 16;
    const std::uint32_t earlier_size = remove_earlier_passes(facts);
    if (!facts.origin.rank || facts.origin.world_size == 0) return;
    ProcessFacts other = facts;
    for (std::uint32_t rank = 0; rank < std::min(earlier_size, max_ranks); ++rank) {
        if (rank < facts.origin.world_size && is_chosen({rank}, layout_.ranks)) continue;
        other.origin.rank = rank;
        remove_earlier_passes(other);
    }
}

// The caller holds the lock.
std::string OutputPaths::free_prefix(const std::string& wanted, const ProcessFacts& facts) {
    std::optional<std::uint32_t> rank = facts.origin.rank;
    ProcessFacts as_next_rank = facts;
    as_next_rank.origin.rank = rank.value_or(0) + 1;
    const bool names_rank = prefix_for(as_next_rank, layout_.pass) != wanted;
    if (names_rank || facts.origin.world_size == 1) rank.reset();

    if (taken_.insert(wanted).second && layout_.replaces != RunLayout::Replaces::nothing) {
        if (const auto earlier = find_earlier_file(wanted, run_)) earlier->remove();
    }
    for (int attempt = 0;; ++attempt) {
        std::string prefix = prefix_at(attempt, wanted, facts.process.pid, rank);
        if (!written_at_ns(prefix + trace_suffix)) return prefix;
    }
}

std::string OutputPaths::publish(const std::string& temporary_path, const ProcessFacts& facts) {
    if (layout_.replaces != RunLayout::Replaces::nothing) remove_earlier_run(facts);
    const std::string wanted = prefix_for(facts, layout_.pass);
    const fs::path folder = fs::path(wanted).parent_path();
    std::string prefix = wanted;
    std::error_code error;
    // Another warpwave may remove the folder of a pass while it is empty.
    for (int attempt = 0; attempt == 0 || (attempt < 4 && error); ++attempt) {
        error.clear();
        if (!folder.empty()) fs::create_directories(folder, error);
        if (error) continue;
        const PrefixLock lock(wanted);
        prefix = free_prefix(wanted, facts);
        move_trace(temporary_path, prefix + trace_suffix, error);
    }
    if (error) {
        throw Error(fmt::format("cannot create '{}{}': {}; the trace is in '{}'", prefix,
                                trace_suffix, error.message(), temporary_path));
    }
    remove_outputs(prefix);  // that have outlived their trace
    return prefix;
}

std::string OutputPaths::earlier_trace(const ProcessFacts& facts) const {
    const auto earlier = find_earlier_file(prefix_for(facts, layout_.pass), run_);
    return earlier ? earlier->prefix + trace_suffix : "";
}

}  // namespace warpwave::collector
