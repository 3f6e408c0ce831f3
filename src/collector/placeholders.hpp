#pragma once

#include <cstdint>
#include <ctime>
#include <string>

#include "trace/catalog.hpp"

namespace warpwave::collector {

// What the placeholders in output paths stand for.
struct ProcessFacts {
    // For a process that has said nothing of itself: all but the pid is as for this one.
    ProcessFacts(std::uint32_t pid = 0);

    records::Process process;
    records::Origin origin;  // with the whole environment
    std::time_t launch_time;
};

// No value but the working folder adds a folder to the path or leads out of one. What is not a
// placeholder stays as it is.
std::string expand_placeholders(const std::string& pattern, const ProcessFacts& facts);

// For this process.
std::string expand_placeholders(const std::string& pattern);

// The prefix of the files that are made from a finished trace. Variables and the working folder are
// this process's.
std::string expand_prefix(const std::string& folder, const std::string& prefix,
                          const trace::Catalog& catalog);

}  // namespace warpwave::collector
