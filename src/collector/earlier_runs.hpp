#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "records/ranks.hpp"

// Which of the traces under a prefix are an earlier run's, and which are those of other warpwave
// processes of this job. Nothing is guessed from a name alone: a trace says how it was named.
namespace warpwave::collector {

// The prefix that a process gets at each attempt, from 0, while the one before is taken.
std::string prefix_at(int attempt, const std::string& wanted, std::uint32_t pid,
                      std::optional<std::uint32_t> rank);

// Keeps other warpwave processes, also on other hosts, from changing the traces under a prefix.
class PrefixLock {
  public:
    explicit PrefixLock(const std::string& wanted_prefix);
    PrefixLock(const PrefixLock&) = delete;
    PrefixLock& operator=(const PrefixLock&) = delete;
    ~PrefixLock();

  private:
    std::string path_;  // empty if it could not be made
};

// When a file was last written, by its file system's clock, which all hosts share.
std::optional<std::int64_t> written_at_ns(const std::string& path);

struct ThisRun {
    std::int64_t file_time_ns = 0;  // when it began, by the clock of the output's file system
    std::int64_t boottime_ns = 0;   // likewise, outside any time namespace
    std::string boot_id;
    records::Rank rank;  // of warpwave itself
    records::RankChoice choice;
};

struct EarlierTrace {
    std::string prefix;
    std::int64_t written_at_ns = 0;
    records::Origin origin;

    // With its outputs, unless another process has replaced it. The caller holds the lock.
    void remove() const;
};

// Those that wanted this prefix, in the pass folder of this name if there is one.
std::vector<EarlierTrace> find_earlier_traces(const std::string& wanted, const std::string& pass,
                                              const ThisRun& run);

// Whatever has the very name of the prefix's trace, if it is from before this job.
std::optional<EarlierTrace> find_earlier_file(const std::string& prefix, const ThisRun& run);

}  // namespace warpwave::collector
