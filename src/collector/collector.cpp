#include "collector/collector.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/process.hpp"
#include "collector/stored_origin.hpp"
#include "collector/unfinished.hpp"
#include "records/fields.hpp"

namespace warpwave::collector {
namespace {

namespace fs = std::filesystem;
using Reason = records::Ending::Reason;

// A stream holds about 16 ms of the densest run of calls.
constexpr std::uint64_t busy_pause_ns = ns_per_ms;
constexpr std::uint64_t idle_pause_ns = 4 * ns_per_ms;
constexpr std::uint64_t tidy_interval_ns = 100 * ns_per_ms;
// If the machine goes down, the trace's file lacks at most this much.
constexpr std::uint64_t flush_interval_ns = 1000 * ns_per_ms;

void write_new_file(const std::string& path, std::string_view bytes) {
    File(path, O_WRONLY | O_CREAT | O_EXCL, 0600).write(bytes);
}

// Without room for it the run goes on, and only cannot be recovered as well.
void leave_note(const UnfinishedTrace& unfinished) {
    const std::string path = unfinished.plan.history_stem + UnfinishedTrace::suffix;
    try {
        write_new_file(path + ".new", records::encode_fields(unfinished));
        fs::rename(path + ".new", path);
    } catch (const std::runtime_error&) {
        unlink((path + ".new").c_str());
    }
}

}  // namespace

records::Origin origin_to_store(const ProcessFacts& facts, bool with_environment,
                                const OutputPaths& outputs) {
    records::Origin origin = facts.origin;
    origin.environment.clear();
    if (with_environment) origin.environment = without_secrets(facts.origin.environment);
    origin.placement = outputs.placement_of(facts);
    return origin;
}

Collector::Collector(Setup setup, OutputPaths& outputs)
    : setup_(std::move(setup)),
      folder_(records::room_for_stream_bytes + setup_.flight.history_bytes),
      outputs_(outputs) {
    records::Settings& settings = setup_.settings;
    const TickConverter::Reading launch = TickConverter::read_clocks(settings.ticks);
    settings.launch_ticks = launch.ticks;
    settings.launch_ns = launch.ns;
    ticks_.add(launch);
    const std::string& folder = folder_.path();
    fs::create_directory(records::unfinished_path(folder));
    write_new_file(job_path(folder), setup_.job);
    if (settings.counting != records::Counting::nothing) {
        write_new_file(records::counters_path(folder), records::encode_fields(setup_.counters));
    }
    if (settings.inspects_kernels) {
        write_new_file(records::inspection_path(folder), records::encode_fields(setup_.inspection));
    }
    stations_.emplace_back(folder, Station::Owner::we, records::encode_fields(settings));
    order(!settings.awaits_start, settings.topics());
}

void Collector::attach_to(const std::string& host_folder) {
    Station& station = stations_.emplace_back(host_folder, Station::Owner::host);
    for (const std::string& path : station.arrivals()) {
        if (path.ends_with(records::stream_suffix) && !records::is_locked(path)) {
            station.remove(path);
        } else {
            adopt(station, path, true);
        }
    }
}

bool Collector::any_host_is_alive() const {
    return std::ranges::any_of(stations_, &Station::host_is_alive);
}

void Collector::adopt(Station& station, const std::string& path, bool has_backlog) {
    if (path.ends_with(records::failure_suffix)) {
        ++collected_.untraced_processes;
        return;
    }
    try {
        ProcessTrace& trace = followed_.emplace_back(station, path, setup_, ticks_).trace;
        UnfinishedTrace unfinished{
            .stream_path = path,
            .plan = {fs::absolute(outputs_.temporary_path(trace.pid())),
                     records::unfinished_path(run_folder()) / fs::path(path).stem(),
                     setup_.flight.history_bytes},
            .launch_time = trace.facts().launch_time};
        if (has_backlog) unfinished.set_start(trace.skip_backlog());
        leave_note(unfinished);
        trace.start_writing(unfinished.plan, [this, unfinished](const ProcessFacts& facts) mutable {
            unfinished.origin = facts.origin;
            leave_note(unfinished);
            return origin_to_store(facts, setup_.settings.stores_environment, outputs_);
        });
    } catch (const Error& failure) {
        print_message(failure.what());
        ++collected_.untraced_processes;
    }
}

void Collector::adopt_new_streams() {
    for (Station& station : stations_) {
        for (const std::string& path : station.arrivals()) adopt(station, path, false);
    }
}

// A living host keeps its stream for the next collector.
void Collector::finish(Followed& followed, const records::Ending& ending, Cut* last_cut) {
    collected_.recordings.push_back(followed.trace.finish(ending, last_cut));
    if (ending.reason != Reason::detached) followed.station.remove(followed.stream_path);
}

void Collector::tidy() {
    const std::uint64_t now_ns = boottime_ns();
    if (now_ns < next_tidy_ns_) return;
    next_tidy_ns_ = now_ns + tidy_interval_ns;
    ticks_.add(TickConverter::read_clocks(setup_.settings.ticks));

    followed_.remove_if([&](Followed& followed) {
        ProcessTrace& trace = followed.trace;
        const auto ending = trace.pid() != launched_pid_ ? trace.poll_ending() : std::nullopt;
        if (!ending) return false;
        Cut last;
        finish(followed, *ending, &last);
        if (last.excerpt.counts != Counts{}) last_cuts_.push_back(std::move(last));
        const Recording& made = collected_.recordings.back();
        if (!trigger_) trigger_ = trace.take_trigger();
        const bool has_crashed = made.catalog.ending->is_abrupt || ending->reason == Reason::killed;
        const bool outlives_it = launched_pid_ != 0 || followed_.size() > 1;
        if (has_crashed && outlives_it && made.event_count() > 0 &&
            setup_.flight.history_bytes > 0) {
            trigger_ = fmt::format("process {} ended abruptly", made.pid);
        }
        return true;
    });
    resolver_.poll();
    if (now_ns < next_flush_ns_ && setup_.flight.limits.empty()) return;
    next_flush_ns_ = now_ns + flush_interval_ns;
    for (Followed& followed : followed_) followed.trace.flush();
}

std::uint64_t Collector::poll() {
    constexpr std::size_t falling_behind_bytes = 4 << 20;
    adopt_new_streams();
    std::size_t drained_bytes = 0;
    for (Followed& followed : followed_) drained_bytes += followed.trace.drain();
    tidy();
    if (drained_bytes >= falling_behind_bytes) return 0;
    return drained_bytes > 0 ? busy_pause_ns : idle_pause_ns;
}

void Collector::flush() {
    adopt_new_streams();
    for (Followed& followed : followed_) {
        followed.trace.drain();
        followed.trace.flush();
    }
}

void Collector::order(bool is_on, std::uint32_t topics) {
    is_on_ = is_on;
    for (Station& station : stations_) station.order(is_on, topics);
}

bool Collector::is_order_obeyed() const {
    return std::ranges::all_of(stations_, &Station::is_last_order_heard) &&
           std::ranges::all_of(followed_, [](const Followed& followed) {
               return followed.trace.last_order_obeyed() == followed.station.last_order() ||
                      !followed.trace.process_is_alive();
           });
}

bool Collector::has_in_flight(std::initializer_list<records::EventKind> kinds) {
    for (Followed& followed : followed_) {
        const Totals totals = followed.trace.totals();
        const auto is_open = [&](auto kind) { return totals.in_flight(number(kind)) > 0; };
        if (std::ranges::any_of(kinds, is_open) && followed.trace.process_is_alive()) return true;
    }
    return false;
}

void Collector::begin_capture() {
    adopt_new_streams();
    last_cuts_.clear();
    for (Followed& followed : followed_) followed.trace.begin_capture();
}

std::vector<Cut> Collector::cut(Reason reason,
                                const std::optional<records::Ending>& launched_ending) {
    adopt_new_streams();
    std::vector<Cut> cuts;
    for (Followed& followed : followed_) {
        ProcessTrace& trace = followed.trace;
        records::Ending ending = trace.present_ending();
        if (ending.reason == Reason::still_running) ending.reason = reason;
        if (trace.pid() == launched_pid_ && launched_ending) ending = *launched_ending;
        cuts.push_back(trace.cut(ending));
    }
    std::ranges::move(std::exchange(last_cuts_, {}), std::back_inserter(cuts));
    return cuts;
}

std::optional<std::string> Collector::take_trigger() {
    for (Followed& followed : followed_) {
        if (auto fired = followed.trace.take_trigger(); !trigger_) trigger_ = std::move(fired);
    }
    return std::exchange(trigger_, std::nullopt);
}

Status Collector::status() {
    adopt_new_streams();
    Status status{.collector_pid = static_cast<std::uint32_t>(getpid()),
                  .program_pid = launched_pid_,
                  .is_on = is_on_,
                  .history_bytes = setup_.flight.history_bytes};
    for (Followed& followed : followed_) {
        ProcessTrace& trace = followed.trace;
        const Totals totals = trace.totals();
        const std::vector<std::string>& command = trace.facts().process.command;
        Status::Process process{.pid = trace.pid(),
                                .program = command.empty() ? "" : command.front().substr(0, 80),
                                .stored_bytes = trace.stored_bytes()};
        for (std::size_t kind = 0; kind < records::event_kind_count; ++kind) {
            process.recorded += totals.taken[kind];
            process.dropped += totals.dropped(kind);
            process.in_flight += totals.in_flight(kind);
        }
        if (status.processes.size() < Status::most_processes) status.processes.push_back(process);
    }
    return status;
}

Collected Collector::finish(const std::optional<records::Ending>& launched_ending) {
    adopt_new_streams();
    for (Followed& followed : followed_) {
        records::Ending ending = followed.trace.present_ending();
        if (!launched_ending && ending.reason == Reason::still_running) {
            ending.reason = Reason::detached;
        }
        const bool is_launched = launched_ending && followed.trace.pid() == launched_pid_;
        finish(followed, is_launched ? *launched_ending : ending, nullptr);
    }
    followed_.clear();
    stations_.erase(std::next(stations_.begin()), stations_.end());
    resolver_.finish();
    std::ranges::stable_sort(collected_.recordings, {}, [&](const Recording& made) {
        return std::tuple(made.pid != launched_pid_, made.catalog.origin.rank,
                          made.catalog.process.start_ns);
    });
    return std::move(collected_);
}

}  // namespace warpwave::collector
