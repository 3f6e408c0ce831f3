#pragma once

#include <string>

#include "records/listing.hpp"

// The text of `warpwave list`, for one agent.
namespace warpwave::exports {

std::string agent_heading(const records::Agent& agent);

// Names in columns.
std::string counter_names(const records::ListedAgent& listed);

// In the form of rocprofv3's --list-avail.
std::string counter_details(const records::ListedAgent& listed);

}  // namespace warpwave::exports
