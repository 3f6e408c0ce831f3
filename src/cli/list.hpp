#pragma once

#include <string>
#include <vector>

#include "records/listing.hpp"

// What `warpwave list` and rocprofv3-avail have in common.
namespace warpwave::cli {

// Throws an Error if there is no device, or not one that the request names.
std::vector<records::ListedAgent> list_agents(const records::ListRequest& request);

// Gives the exit status.
int print_listing(const records::ListRequest& request, bool has_details);

// Throws a UsageError if they do not load.
void check_extra_counters(const records::ExtraCounters& extra);

// Prints why an agent lacks counters.
void print_problems(const records::ListedAgent& listed);

struct Answer {
    std::string text;
    int status = 0;
};

// The agents on which a group of counters fits one pass. It prints why it does not on the others.
Answer describe_fit(const std::vector<records::ListedAgent>& agents);

}  // namespace warpwave::cli
