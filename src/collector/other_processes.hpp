#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "records/definitions.hpp"

// What /proc tells of processes that we did not start.
namespace warpwave::collector {

// Empty if it has gone.
std::vector<std::string> command_of(std::uint32_t pid);

// Whether it is that process or, with children, descends from it.
bool is_in_family(const records::Process& process, std::uint32_t pid, bool has_children);

// The run folder of the warpwave that it is, or runs under, or else "". That one may have died.
std::string run_folder_around(std::uint32_t pid);

// Of the programs with the SDK preloaded that it is or, with children, has started.
std::vector<std::string> host_folders_of(std::uint32_t pid, bool has_children);

// Throws an Error unless the process exists and is this user's.
void check_own_process(std::uint32_t pid);

bool has_loaded(std::uint32_t pid, std::string_view library);

}  // namespace warpwave::collector
