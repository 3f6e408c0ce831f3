#pragma once

#include <string>
#include <vector>

#include "collector/collector.hpp"
#include "collector/unfinished.hpp"

namespace warpwave::collector {

// The run folders of this user whose collector was killed.
std::vector<std::string> find_abandoned_runs();

// Where the traces of such a run are, as far as they had been begun.
std::vector<UnfinishedTrace> unfinished_traces(const std::string& run_folder);

// Finishes the work of a collector that was killed.
class Recovery {
  public:
    // Throws an Error if the folder has a collector, or another recovery.
    explicit Recovery(std::string run_folder);

    std::string job() const;

    // A process that still runs is not waited for.
    Collected collect(OutputPaths& outputs);

    void remove_folder() const;

  private:
    Recording finish(UnfinishedTrace unfinished, OutputPaths& outputs) const;

    std::string folder_;
    File job_file_;
    records::Settings settings_;
};

}  // namespace warpwave::collector
