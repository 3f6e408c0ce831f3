#pragma once

#include <string>

#include "analysis/profile.hpp"
#include "export/request.hpp"

// What `warpwave export`, `rocpd convert` and the end of a profiled run all do.
namespace warpwave::cli {

constexpr const char* strict_failure = "failing for --strict, as the trace is incomplete";

// How the files that were written are announced.
enum class Announcing : std::uint8_t { briefly, as_rocprofv3 };

void announce(const std::string& path, Announcing announcing);

// Throws an Error if it cannot.
void make_folder_for(const std::string& path);

// Its remarks, and what its traces lack.
void print_caveats(const analysis::Timeline& timeline);

// Writes each format of the settings under a prefix whose folder exists. One that fails gets a
// message, does not stop the others, and makes the result false. Ctrl-C ends the process, once the
// unfinished files are removed.
bool write_formats(analysis::Timeline& timeline, const exports::Settings& settings,
                   const std::string& prefix, Announcing announcing);

// Prints or writes those of rocprofv3's tables that are wanted. Throws an Error if it cannot.
void write_tables(const analysis::Profile& profile, const exports::TableSettings& settings,
                  const std::string& prefix, Announcing announcing);

// The file that they go to, if they go to one.
std::string tables_path(const exports::TableSettings& settings, const std::string& prefix);

}  // namespace warpwave::cli
