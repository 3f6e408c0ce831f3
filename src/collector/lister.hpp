#pragma once

#include "records/listing.hpp"

namespace warpwave::collector {

// Runs the lister. Throws an Error if it gives no answer. With a time limit it runs aside, before a
// program: nothing that it or a driver prints is shown.
records::Listing ask_lister(const records::ListRequest& request,
                            std::optional<std::uint64_t> time_limit_ns = std::nullopt);

}  // namespace warpwave::collector
