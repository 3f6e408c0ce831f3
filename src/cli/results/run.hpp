#pragma once

#include <string>
#include <vector>

#include "cli/plan/profile_command.hpp"
#include "collector/collector.hpp"

namespace warpwave::cli {

// A trace that is in its place.
struct Published {
    collector::Recording recording;
    std::string prefix;

    std::string path() const { return prefix + collector::trace_suffix; }
};

// What came of running the program once.
struct Run {
    records::Ending ending;
    std::vector<Published> traces;
    bool has_failed = false;  // for a reason of ours
    bool is_incomplete = false;

    // Over all its processes, also those that left no trace.
    std::array<std::uint64_t, records::tally_count> tallies{};
    std::uint32_t device_count = 0;
};

// Throws an Error if files could not be written there.
collector::OutputPaths output_paths(const ProfileCommand& command);

// Drops the traces that are not worth keeping, and moves the others to their places.
Run publish(const ProfileCommand& command, const records::Ending& ending,
            collector::Collected collected, collector::OutputPaths& outputs);

// Makes the files and reports that come from traces. False, after a message, if it could not.
bool write_outputs(const ProfileCommand& command, const std::vector<Published>& traces);

// False, after a message, if --strict was given and something is missing.
bool satisfies_strict(const ProfileCommand& command, const Run& run);

// All three, for traces that come of no launch of ours. Gives an exit status.
int deliver(const ProfileCommand& command, collector::Collected collected,
            collector::OutputPaths& outputs);

// Says which filters matched nothing. False, after a message, if counters, samples or the findings
// of probes were due and none came.
bool check_results(const ProfileCommand& command, const std::vector<Run>& runs);

bool has_lost(const Published& trace, records::EventKind kind);

// Makes one trace of each process's counters in all the runs.
std::vector<Published> merge_runs(const std::vector<Run>& runs, collector::OutputPaths& outputs);

}  // namespace warpwave::cli
