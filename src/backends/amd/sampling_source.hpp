#pragma once

#include "records/definitions.hpp"

namespace warpwave::amd {

// For a GPU of the driver's topology. It asks the driver nothing yet.
void add_sampling_source(const records::Agent& agent);

}  // namespace warpwave::amd
