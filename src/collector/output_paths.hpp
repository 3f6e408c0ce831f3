#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "collector/earlier_runs.hpp"
#include "collector/placeholders.hpp"
#include "collector/run_files.hpp"

namespace warpwave::collector {

struct RunLayout {
    std::string pass;        // such as "pass_2": a folder within the output folder
    std::string table_name;  // as in <prefix>_<table_name>.txt
    records::RankChoice ranks;

    // Which traces under the prefix are replaced: those from before the first of these objects,
    // those from before this one, or none.
    enum class Replaces : std::uint8_t { earlier_runs, all_so_far, nothing };
    Replaces replaces = Replaces::earlier_runs;
};

// Where the files of each process go. No folder is created until there is a file to put in it.
class OutputPaths {
  public:
    // Both may hold placeholders. Throws an Error if files could not be written there.
    OutputPaths(std::string folder, std::string prefix, RunLayout layout = {});

    // A new name, as a rule on the file system where the trace of `pid` will end up.
    std::string temporary_path(std::uint32_t pid);

    // For the trace to keep.
    records::Placement placement_of(const ProcessFacts& facts) const;

    // Moves a finished trace to its place, and returns the prefix of that process's files. What an
    // earlier run left under the prefix is removed. A prefix that another process of this job has
    // is extended by the rank or pid.
    std::string publish(const std::string& temporary_path, const ProcessFacts& facts);

    // The trace of an earlier run that a process with these facts would have replaced, or "".
    std::string earlier_trace(const ProcessFacts& facts) const;

  private:
    std::string prefix_for(const ProcessFacts& facts, const std::string& pass) const;
    std::string free_prefix(const std::string& wanted, const ProcessFacts& facts);
    std::uint32_t remove_earlier_traces(const ProcessFacts& facts, const std::string& pass) const;
    std::uint32_t remove_earlier_passes(const ProcessFacts& facts);
    void remove_earlier_run(const ProcessFacts& facts);

    std::string folder_;
    std::string prefix_;
    RunLayout layout_;
    ThisRun run_;
    std::set<std::string> cleared_;  // of earlier runs; without the pass
    std::set<std::string> taken_;
};

}  // namespace warpwave::collector
