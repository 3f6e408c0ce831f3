#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace warpwave::collector {

constexpr const char* trace_suffix = "_results.wwt";

// Where the files of each process go. No folder is created until there is a file to put in it.
class OutputPaths {
  public:
    // Both may hold %hostname% and %pid%, also written {hostname} and {pid}.
    // Throws an Error if files could not be written there.
    OutputPaths(const std::string& folder, const std::string& prefix);

    // A new name, on the file system where the trace of `pid` will end up.
    std::string temporary_path(std::uint32_t pid);

    // Moves a finished trace to its place, and returns the prefix of that process's files. A prefix
    // that another process of this run has is extended by the pid.
    std::string publish(const std::string& temporary_path, std::uint32_t pid);

  private:
    std::string prefix_for(std::uint32_t pid) const;

    std::string pattern_;
    std::set<std::string> taken_;
    unsigned temporary_count_ = 0;
};

}  // namespace warpwave::collector
