#include "collector/collector.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/process.hpp"
#include "collector/stored_origin.hpp"
#include "records/fields.hpp"

namespace warpwave::collector {
namespace {

namespace fs = std::filesystem;

// A stream holds about 16 ms of the densest run of calls.
constexpr std::uint64_t busy_pause_ns = ns_per_ms;
constexpr std::uint64_t idle_pause_ns = 4 * ns_per_ms;
constexpr std::uint64_t tidy_interval_ns = 100 * ns_per_ms;
// What is in the trace file if warpwave itself is killed is at most this old.
constexpr std::uint64_t flush_interval_ns = 1000 * ns_per_ms;

bool has_room_for_a_stream(const std::string& folder) {
    constexpr std::uint64_t wanted_bytes = 20 << 20;
    struct statvfs space {};
    return statvfs(folder.c_str(), &space) == 0 && space.f_bavail * space.f_frsize >= wanted_bytes;
}

void write_request(const std::string& path, const auto& request) {
    File(path, O_WRONLY | O_CREAT | O_EXCL, 0600).write(records::encode_fields(request));
}

}  // namespace

RunFolder::RunFolder() {
    std::vector<std::string> places{"/dev/shm", environment_variable("XDG_RUNTIME_DIR"),
                                    environment_variable("TMPDIR"), "/tmp"};
    std::erase(places, "");
    std::stable_partition(places.begin(), places.end(), has_room_for_a_stream);
    for (const std::string& place : places) {
        path_ = fs::absolute(place) / "warpwave-XXXXXX";
        if (mkdtemp(path_.data()) != nullptr) return;
    }
    throw_errno("create a folder in /dev/shm, $XDG_RUNTIME_DIR, $TMPDIR or", "/tmp");
}

RunFolder::~RunFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

Collector::Collector(const records::Settings& settings, const records::CounterRequest& counters,
                     const records::InspectionRequest& inspection, OutputPaths& outputs)
    : settings_file_(records::settings_path(folder_.path()), O_WRONLY | O_CREAT | O_EXCL, 0600),
      tick_source_(settings.ticks),
      stores_environment_(settings.stores_environment),
      outputs_(outputs) {
    settings_file_.write(records::encode_fields(settings));
    settings_file_.lock();
    if (settings.counting != records::Counting::nothing) {
        write_request(records::counters_path(folder_.path()), counters);
    }
    if (settings.inspects_kernels) {
        write_request(records::inspection_path(folder_.path()), inspection);
    }
    ticks_.add(TickConverter::read_clocks(tick_source_));
}

records::Origin Collector::origin_to_store(const ProcessFacts& facts) const {
    records::Origin origin = facts.origin;
    origin.environment.clear();
    if (stores_environment_) origin.environment = without_secrets(facts.origin.environment);
    origin.placement = outputs_.placement_of(facts);
    return origin;
}

void Collector::adopt_new_streams() {
    std::error_code error;
    std::vector<fs::path> arrivals;
    for (fs::directory_iterator entry(folder_.path(), error); !error && entry != end(entry);
         entry.increment(error)) {
        const fs::path suffix = entry->path().extension();
        if (suffix == records::stream_suffix || suffix == records::failure_suffix) {
            arrivals.push_back(entry->path());
        }
    }
    std::sort(arrivals.begin(), arrivals.end());  // names start with the time

    for (const fs::path& path : arrivals) {
        try {
            if (path.extension() == records::failure_suffix) {
                ++collected_.untraced_processes;
            } else {
                ProcessTrace& trace = traces_.emplace_back(path, tick_source_, ticks_);
                trace.start_writing(outputs_.temporary_path(trace.pid()),
                                    [this](const auto& facts) { return origin_to_store(facts); });
            }
        } catch (const Error& failure) {
            print_message(failure.what());
            ++collected_.untraced_processes;
        }
        // Both sides have it mapped, and the memory is freed however they end.
        unlink(path.c_str());
    }
}

void Collector::tidy(std::uint32_t launched_pid) {
    const std::uint64_t now_ns = boottime_ns();
    if (now_ns < next_tidy_ns_) return;
    next_tidy_ns_ = now_ns + tidy_interval_ns;
    ticks_.add(TickConverter::read_clocks(tick_source_));

    // The launched process's trace stays open for its exit status.
    traces_.remove_if([&](ProcessTrace& trace) {
        const auto ending = trace.pid() != launched_pid ? trace.poll_ending() : std::nullopt;
        if (ending) collected_.recordings.push_back(trace.finish(*ending));
        return ending.has_value();
    });
    resolver_.poll();
    if (now_ns < next_flush_ns_) return;
    next_flush_ns_ = now_ns + flush_interval_ns;
    for (ProcessTrace& trace : traces_) trace.flush();
}

std::uint64_t Collector::poll(std::uint32_t launched_pid) {
    constexpr std::size_t falling_behind_bytes = 4 << 20;
    adopt_new_streams();
    std::size_t drained_bytes = 0;
    for (ProcessTrace& trace : traces_) drained_bytes += trace.drain();
    tidy(launched_pid);
    if (drained_bytes >= falling_behind_bytes) return 0;
    return drained_bytes > 0 ? busy_pause_ns : idle_pause_ns;
}

Collected Collector::finish(std::uint32_t launched_pid, const records::Ending& launched_ending) {
    adopt_new_streams();
    for (ProcessTrace& trace : traces_) {
        collected_.recordings.push_back(
            trace.finish(trace.pid() == launched_pid ? launched_ending : trace.present_ending()));
    }
    traces_.clear();
    resolver_.finish();
    std::ranges::stable_sort(collected_.recordings, {}, [&](const Recording& made) {
        return std::tuple(made.pid != launched_pid, made.catalog.origin.rank,
                          made.catalog.process.start_ns);
    });
    return std::move(collected_);
}

}  // namespace warpwave::collector
