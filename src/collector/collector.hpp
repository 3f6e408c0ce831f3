#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "collector/code_resolver.hpp"
#include "collector/output_paths.hpp"
#include "collector/process_trace.hpp"
#include "records/inspection.hpp"
#include "records/run_folder.hpp"

namespace warpwave::collector {

// A private folder on memory-backed storage, removed with all that is in it.
class RunFolder {
  public:
    RunFolder();
    RunFolder(const RunFolder&) = delete;
    RunFolder& operator=(const RunFolder&) = delete;
    ~RunFolder();

    const std::string& path() const { return path_; }

  private:
    std::string path_;
};

struct Collected {
    // The launched process first, then by rank and start. All are under temporary names.
    std::vector<Recording> recordings;
    std::size_t untraced_processes = 0;
};

// Turns the stream of every process that finds the run folder into a trace.
class Collector {
  public:
    Collector(const records::Settings& settings, const records::CounterRequest& counters,
              const records::InspectionRequest& inspection, OutputPaths& outputs);

    const std::string& run_folder() const { return folder_.path(); }

    // Takes what has been recorded, and returns how long it may be until the next call.
    std::uint64_t poll(std::uint32_t launched_pid);

    // Processes that outlive the launched one are not waited for.
    Collected finish(std::uint32_t launched_pid, const records::Ending& launched_ending);

  private:
    records::Origin origin_to_store(const ProcessFacts& facts) const;
    void adopt_new_streams();
    void tidy(std::uint32_t launched_pid);

    RunFolder folder_;
    File settings_file_;
    TickSource tick_source_;
    bool stores_environment_;
    OutputPaths& outputs_;
    TickConverter ticks_;
    std::list<ProcessTrace> traces_;
    Collected collected_;
    CodeResolver resolver_{collected_.recordings};
    std::uint64_t next_tidy_ns_ = 0;
    std::uint64_t next_flush_ns_ = 0;
};

}  // namespace warpwave::collector
