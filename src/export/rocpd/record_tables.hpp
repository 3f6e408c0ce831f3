#pragma once

#include "export/request.hpp"
#include "export/rocpd/schema.hpp"

namespace warpwave::exports::rocpd {

// Fills the empty tables of one process.
void write_records(const Database& database, const TableSet& set, const Request& request,
                   const analysis::Source& source);

}  // namespace warpwave::exports::rocpd
