#pragma once

#include <string>

#include "trace/catalog.hpp"

namespace warpwave::exports {

// Writes <prefix>_collection_periods.log, with which rocprofv3 lets its periods be checked.
void write_period_log(const trace::Catalog& catalog, const std::string& prefix);

}  // namespace warpwave::exports
