#pragma once

#include <string>
#include <string_view>

#include "records/listing.hpp"

// The text of `warpwave list`, for one agent.
namespace warpwave::exports {

// As the tool API names it.
std::string dimension_name(std::uint32_t axis);

// These two are in the form of rocprofv3-avail's `info --pmc`.
std::string labelled(std::string_view label, std::string_view value, std::size_t label_width = 20);
std::string counter_fields(const records::Counter& counter);

std::string agent_heading(const records::Agent& agent);

// Names in columns.
std::string counter_names(const records::ListedAgent& listed);

// In the form of rocprofv3's --list-avail.
std::string counter_details(const records::ListedAgent& listed);

// The ways to look inside kernels, as lines to follow the heading or the names.
std::string inspection_lines(const records::InspectionOffers& offers);

// Likewise to follow the details, in the form of rocprofv3-avail's `info --pc-sampling`.
std::string inspection_details(const records::InspectionOffers& offers);

}  // namespace warpwave::exports
