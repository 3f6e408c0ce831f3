#pragma once

#include "records/listing.hpp"

namespace warpwave::collector {

// Runs the lister. Throws an Error if it gives no answer.
records::Listing ask_lister(const records::ListRequest& request);

}  // namespace warpwave::collector
