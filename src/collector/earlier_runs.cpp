#include "collector/earlier_runs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/folders.hpp"
#include "base/process.hpp"
#include "collector/run_files.hpp"
#include "trace/reader.hpp"

namespace warpwave::collector {
namespace {

namespace fs = std::filesystem;

// The definitions at its start. Empty for what is no trace.
trace::Catalog head_of(const std::string& path) {
    std::error_code ignored;
    if (!fs::is_regular_file(fs::symlink_status(path, ignored))) return {};
    try {
        trace::Reader reader(path);
        reader.next_events();
        return reader.catalog();
    } catch (const Error&) {
        return {};
    }
}

// Some file systems keep only whole seconds.
bool began_during(const trace::Catalog& head, const ThisRun& run) {
    return !run.boot_id.empty() && head.origin.boot_id == run.boot_id &&
           head.process.host == host_name() &&
           static_cast<std::int64_t>(head.process.start_ns - head.origin.clock_offset_ns) >
               run.boottime_ns;
}

// A rank may have ended before another begins.
bool is_of_fellow_rank(const records::Origin& origin, const ThisRun& run) {
    if (!origin.placement || !origin.placement->rank || !run.rank.number) return false;
    const records::Placement& other = *origin.placement;
    return other.rank != run.rank.number && other.world_size == run.rank.world_size &&
           other.launch_id == run.rank.launch_id && is_chosen({other.rank}, run.choice);
}

// A trace that the user has renamed or copied has none of the names that it could have got.
bool has_name_from(const std::string& wanted, const std::string& prefix,
                   const trace::Catalog& head) {
    const std::uint32_t pid = head.process.pid;
    for (const auto rank : {head.origin.rank, std::optional<std::uint32_t>()}) {
        const std::string with_pid = prefix_at(rank ? 2 : 1, wanted, pid, rank);
        if (prefix == wanted || prefix == prefix_at(1, wanted, pid, rank) || prefix == with_pid ||
            is_numbered(prefix, with_pid + "_")) {
            return true;
        }
    }
    return false;
}

std::optional<EarlierTrace> if_earlier(const std::string& prefix, const ThisRun& run,
                                       const auto& is_meant) {
    const std::optional<std::int64_t> time_ns = written_at_ns(prefix + trace_suffix);
    if (!time_ns || *time_ns > run.file_time_ns) return std::nullopt;
    const trace::Catalog head = head_of(prefix + trace_suffix);
    if (!is_meant(head) || began_during(head, run) || is_of_fellow_rank(head.origin, run)) {
        return std::nullopt;
    }
    return EarlierTrace{prefix, *time_ns, head.origin};
}

}  // namespace

std::string prefix_at(int attempt, const std::string& wanted, std::uint32_t pid,
                      std::optional<std::uint32_t> rank) {
    if (attempt == 0) return wanted;
    if (rank) return prefix_at(attempt - 1, fmt::format("{}_rank{}", wanted, *rank), pid, {});
    // One pid can have several traces, through exec or on several hosts.
    return attempt == 1 ? fmt::format("{}_{}", wanted, pid)
                        : fmt::format("{}_{}_{}", wanted, pid, attempt);
}

std::optional<std::int64_t> written_at_ns(const std::string& path) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0) return std::nullopt;
    return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

// A file, because flock does not reach other hosts on every shared file system.
PrefixLock::PrefixLock(const std::string& wanted_prefix) {
    constexpr std::uint64_t abandoned_after_ns = 20'000 * ns_per_ms;
    const std::string path = wanted_prefix + "_results.warpwave-lock";
    std::optional<std::int64_t> holder;
    std::uint64_t held_since_ns = boottime_ns();
    for (;; sleep_ns(2 * ns_per_ms)) {
        const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            close(descriptor);
            path_ = path;
            return;
        }
        if (errno != EEXIST) return;
        if (const auto present = written_at_ns(path); present != holder) {
            holder = present;
            held_since_ns = boottime_ns();
        }
        if (boottime_ns() - held_since_ns > abandoned_after_ns && unlink(path.c_str()) != 0 &&
            errno != ENOENT) {
            return;
        }
    }
}

PrefixLock::~PrefixLock() {
    if (!path_.empty()) unlink(path_.c_str());
}

void EarlierTrace::remove() const {
    const std::string path = prefix + trace_suffix;
    if (collector::written_at_ns(path) != written_at_ns) return;
    remove_outputs(prefix, origin.placement ? origin.placement->table_name : "");
    unlink(path.c_str());
}

std::vector<EarlierTrace> find_earlier_traces(const std::string& wanted, const std::string& pass,
                                              const ThisRun& run) {
    const std::string stem = fs::path(wanted).filename();
    std::vector<EarlierTrace> found;
    for (const std::string& name : names_in(fs::path(wanted).parent_path())) {
        if (!name.starts_with(stem + "_") || !name.ends_with(trace_suffix)) continue;
        const std::size_t end = name.rfind(trace_suffix);
        if (end < stem.size()) continue;
        const std::string prefix = wanted + name.substr(stem.size(), end - stem.size());
        const auto earlier = if_earlier(prefix, run, [&](const trace::Catalog& head) {
            const std::optional<records::Placement>& placement = head.origin.placement;
            return placement && placement->name == stem && placement->pass == pass &&
                   has_name_from(wanted, prefix, head);
        });
        if (earlier) found.push_back(*earlier);
    }
    return found;
}

std::optional<EarlierTrace> find_earlier_file(const std::string& prefix, const ThisRun& run) {
    return if_earlier(prefix, run, [](const trace::Catalog& /*any*/) { return true; });
}

}  // namespace warpwave::collector
