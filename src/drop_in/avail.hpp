#pragma once

#include <string>

#include "records/listing.hpp"

namespace warpwave::drop_in {

// For `rocprofv3 --list-avail`: the ways to sample, then the counters. With a folder or a prefix it
// writes a file. Returns the exit status.
int list_avail(const records::ListRequest& request, const std::string& folder,
               const std::string& prefix);

}  // namespace warpwave::drop_in
