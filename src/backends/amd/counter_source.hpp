#pragma once

#include "records/definitions.hpp"

namespace warpwave::amd {

// For a GPU of the driver's topology. It loads nothing yet.
void add_counter_source(const records::Agent& agent);

}  // namespace warpwave::amd
