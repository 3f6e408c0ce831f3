#pragma once

#include "analysis/hot_spots.hpp"
#include "export/json/answers.hpp"

namespace warpwave::exports::html {

// A list of the hottest functions, with their lines and those lines' hottest instructions.
void write_hot_source(json::Writer& out, const std::vector<analysis::HotSpots>& all,
                      const json::Abridgement& limits);

}  // namespace warpwave::exports::html
