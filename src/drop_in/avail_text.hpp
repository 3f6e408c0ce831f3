#pragma once

#include <string>

#include "records/listing.hpp"

// What rocprofv3-avail prints for one agent. A text is empty if the agent has no such thing.
namespace warpwave::drop_in {

std::string agent_fields(const records::ListedAgent& listed);
std::string agent_fields_and_counters(const records::ListedAgent& listed);

std::string counter_names(const records::ListedAgent& listed);
std::string counter_details(const records::ListedAgent& listed);

std::string sampling_agent(const records::ListedAgent& listed);
std::string sampling_configs(const records::ListedAgent& listed);

std::string streaming_configs(const records::ListedAgent& listed);

}  // namespace warpwave::drop_in
