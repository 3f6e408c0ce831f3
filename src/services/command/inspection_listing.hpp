#pragma once

#include "records/listing.hpp"

// What the lister says of an agent's ways to look inside kernels.
namespace warpwave::counters::command {

records::InspectionOffers inspection_offers(AgentId agent);

// Why the agent cannot do it. What may pass with time is left for the program to find out.
std::optional<std::string> lasting_refusal(AgentId agent,
                                           const records::InspectionRequest& request);

}  // namespace warpwave::counters::command
