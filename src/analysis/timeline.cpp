#include "analysis/timeline.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <set>

#include "analysis/alignment.hpp"
#include "base/error.hpp"
#include "base/folders.hpp"
#include "records/ranks.hpp"
#include "trace/pass_folders.hpp"

namespace warpwave::analysis {
namespace {

namespace fs = std::filesystem;
using Reason = records::Ending::Reason;

constexpr int max_folder_depth = 4;

struct Found {
    std::vector<std::string> whole;
    std::vector<std::string> of_passes;
    std::vector<std::string> snapshots;
    std::vector<std::string> unfinished;  // their warpwave was killed, or still runs
};

void search(const fs::path& folder, int depth, bool is_in_pass, Found& found) {
    for (const std::string& name : names_in(folder)) {
        const fs::path path = folder / name;
        std::error_code ignored;
        if (fs::is_directory(fs::symlink_status(path, ignored))) {
            if (depth == max_folder_depth || name.starts_with('.')) continue;
            search(path, depth + 1, is_in_pass || trace::is_pass_folder(name), found);
        } else if (fs::is_regular_file(path, ignored)) {
            auto& finished = name.find("_snapshot_") != std::string::npos ? found.snapshots
                             : is_in_pass                                 ? found.of_passes
                                                                          : found.whole;
            if (name.ends_with(".wwt")) finished.push_back(path);
            if (name.ends_with(".wwt.part")) found.unfinished.push_back(path);
        }
    }
}

// 0 if it has none, or is no trace.
std::uint64_t launch_id_in(const std::string& path) {
    try {
        trace::Reader reader(path);
        reader.next_events();
        return reader.catalog().origin.launch_id;
    } catch (const Error&) {
        return 0;
    }
}

bool have_same_bytes(const std::string& one_path, const std::string& other_path) {
    const File one(one_path, O_RDONLY);
    const File other(other_path, O_RDONLY);
    if (one.size() != other.size()) return false;
    std::string ones(64 << 10, '\0');
    std::string others = ones;
    while (one.read(ones.data(), ones.size()) > 0) {
        other.read(others.data(), others.size());
        if (ones != others) return false;
    }
    return true;
}

auto order_of(const Source& source) {
    const trace::Catalog& catalog = source.catalog();
    return std::tuple(!catalog.origin.rank, catalog.origin.rank.value_or(0),
                      std::string_view(catalog.process.host), catalog.process.pid,
                      catalog.process.start_ns);
}

std::vector<Source> in_order_and_once(std::vector<Source> sources) {
    std::ranges::stable_sort(sources, {}, order_of);
    std::vector<Source> kept;
    for (Source& source : sources) {
        const bool is_repeated = std::ranges::any_of(kept, [&](const Source& other) {
            return order_of(other) == order_of(source) &&
                   have_same_bytes(other.path(), source.path());
        });
        if (!is_repeated) kept.push_back(std::move(source));
    }
    return kept;
}

void label(std::vector<Source>& sources) {
    std::map<std::string, int> uses;
    for (Source& source : sources) {
        const trace::Catalog& catalog = source.catalog();
        source.label = catalog.process.host;
        if (catalog.origin.rank) source.label += fmt::format(" rank {}", *catalog.origin.rank);
        ++uses[source.label];
    }
    std::map<std::string, int> repeats;
    for (Source& source : sources) {
        if (!source.catalog().origin.rank || uses[source.label] > 1) {
            source.label += fmt::format(" pid {}", source.catalog().process.pid);
        }
        if (const int count = ++repeats[source.label]; count > 1) {
            source.label += fmt::format(" ({})", count);
        }
    }
}

void remark_on_ranks(Timeline& timeline) {
    std::vector<const records::Origin*> origins;
    std::set<std::pair<std::uint64_t, std::uint32_t>> launches;
    std::uint32_t world_size = 0;
    for (const Source& source : timeline.sources) {
        const records::Origin& origin = source.catalog().origin;
        if (!origin.rank) continue;
        origins.push_back(&origin);
        launches.emplace(origin.launch_id, origin.world_size);
        world_size = std::max(world_size, origin.world_size);
    }
    if (const auto missing = missing_ranks(origins); !missing.empty()) {
        timeline.remarks.push_back(
            fmt::format("missing: {}{}", ranks_text(missing),
                        world_size > 0 ? fmt::format(" of {}", world_size) : ""));
    }
    if (!origins.empty() && !origins.front()->chosen_ranks.empty()) {
        timeline.remarks.push_back("--profile-mpi-ranks chose only " +
                                   ranks_text(origins.front()->chosen_ranks));
    }
    if (launches.size() > 1) {
        timeline.remarks.push_back(
            fmt::format("the ranks are those of {} different launches", launches.size()));
    }
}

void remark_on_job(Timeline& timeline) {
    remark_on_ranks(timeline);
    for (const Source& source : timeline.sources) {
        const std::optional<records::Ending>& ending = source.catalog().ending;
        if (ending && ending->reason != Reason::killed) continue;
        timeline.remarks.push_back(source.label + " was " + ending_text(source.catalog()));
    }
}

}  // namespace

std::string ending_text(const trace::Catalog& catalog) {
    if (!catalog.ending) return "cut off";
    switch (catalog.ending->reason) {
        case Reason::exited:
            return fmt::format("exit status {}", catalog.ending->code);
        case Reason::killed:
            return fmt::format("killed by signal {}", catalog.ending->code);
        case Reason::still_running:
            return "still running";
        case Reason::snapshot:
            return "snapshot";
        case Reason::detached:
            return "detached";
        default:
            return "ended";
    }
}

std::vector<std::string> traces_at(const std::string& path) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) return {path};
    Found found;
    search(path, 0, false, found);
    // A merged trace has the counters of its passes, and a final one the records of its snapshots.
    std::vector<std::string> traces = found.whole.empty() ? found.of_passes : found.whole;
    if (traces.empty()) traces = found.snapshots;
    if (traces.empty()) traces.swap(found.unfinished);
    if (traces.empty()) {
        throw Error(fmt::format("cannot read '{}': {}, with no trace (.wwt file) in it", path,
                                describe_errno(EISDIR)));
    }
    const std::uint64_t launch_id = found.unfinished.empty() ? 0 : launch_id_in(traces.front());
    for (const std::string& part : found.unfinished) {
        if (launch_id != 0 && launch_id_in(part) == launch_id) traces.push_back(part);
    }
    return traces;
}

Timeline make_timeline(std::vector<Source> sources) {
    Timeline timeline{in_order_and_once(std::move(sources))};
    label(timeline.sources);
    if (timeline.sources.size() == 1) return timeline;
    remark_on_job(timeline);
    for (std::string& remark : align(timeline.sources))
        timeline.remarks.push_back(std::move(remark));
    return timeline;
}

Timeline open_timeline(const std::vector<std::string>& paths) {
    std::vector<Source> sources;
    for (const std::string& path : paths) {
        for (const std::string& trace : traces_at(path)) sources.emplace_back(trace);
    }
    return make_timeline(std::move(sources));
}

}  // namespace warpwave::analysis
