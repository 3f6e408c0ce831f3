#pragma once

#include <map>
#include <string>

#include "records/origin.hpp"

// What the collector adds to, and keeps out of, a process's account of itself.
namespace warpwave::collector {

// Without the variables whose names suggest secrets, and those with a password in a URL.
std::map<std::string, std::string> without_secrets(std::map<std::string, std::string> environment);

records::ClockPair read_clock_pair();

}  // namespace warpwave::collector
