#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "collector/code_resolver.hpp"
#include "collector/control_messages.hpp"
#include "collector/output_paths.hpp"
#include "collector/process_trace.hpp"
#include "collector/station.hpp"
#include "records/inspection.hpp"
#include "records/run_folder.hpp"

namespace warpwave::collector {

struct Collected {
    // The launched process first, then by rank and start. All are under temporary names.
    std::vector<Recording> recordings;
    std::size_t untraced_processes = 0;
};

struct Setup {
    records::Settings settings;
    records::CounterRequest counters;
    records::InspectionRequest inspection;
    FlightPlan flight;
    std::string job;  // kept in the run folder, for snapshots and recovery
};

// What is stored of a process's account of itself.
records::Origin origin_to_store(const ProcessFacts& facts, bool with_environment,
                                const OutputPaths& outputs);

// Turns the stream of every process that finds the run folder into a trace.
class Collector {
  public:
    Collector(Setup setup, OutputPaths& outputs);

    const Setup& setup() const { return setup_; }
    const std::string& run_folder() const { return folder_.path(); }

    // Its trace stays open for its exit status.
    void set_launched(std::uint32_t pid) { launched_pid_ = pid; }

    // Also collects from a program that has a run folder of its own. Throws an Error if it cannot.
    void attach_to(const std::string& host_folder);
    bool any_host_is_alive() const;

    // Takes what has been recorded, and returns how long it may be until the next call.
    std::uint64_t poll();

    // Each order also has the processes hand over the work that has finished.
    void order(bool is_on, std::uint32_t topics);
    bool is_on() const { return is_on_; }
    bool is_order_obeyed() const;
    bool has_in_flight(std::initializer_list<records::EventKind> kinds);

    // A process that has ended is in one more cut.
    void begin_capture();
    std::vector<Cut> cut(records::Ending::Reason reason,
                         const std::optional<records::Ending>& launched_ending);

    // Why the flight recorder should be saved now, if it should.
    std::optional<std::string> take_trigger();
    void flush();

    Status status();

    // Processes that outlive the launched one are not waited for. Without one, they are detached
    // from.
    Collected finish(const std::optional<records::Ending>& launched_ending);

  private:
    struct Followed {
        Followed(Station& from, std::string path, const Setup& setup, TickConverter& ticks)
            : station(from),
              stream_path(std::move(path)),
              trace(stream_path, setup.settings.ticks, ticks, setup.flight.limits) {}

        Station& station;
        std::string stream_path;
        ProcessTrace trace;
    };

    void adopt_new_streams();
    void adopt(Station& station, const std::string& path, bool has_backlog);
    void finish(Followed& followed, const records::Ending& ending, Cut* last_cut);
    void tidy();

    Setup setup_;
    RunFolder folder_;
    std::list<Station> stations_;  // the first is our own
    OutputPaths& outputs_;
    TickConverter ticks_;
    std::list<Followed> followed_;
    std::vector<Cut> last_cuts_;
    std::optional<std::string> trigger_;
    Collected collected_;
    CodeResolver resolver_{collected_.recordings};
    std::uint32_t launched_pid_ = 0;
    bool is_on_ = false;
    std::uint64_t next_tidy_ns_ = 0;
    std::uint64_t next_flush_ns_ = 0;
};

}  // namespace warpwave::collector
