#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "records/events.hpp"

// The names that outputs give to kinds, operations and kernels. They are rocprofv3's.
namespace warpwave::analysis {

using records::Domain;
using records::domain_count;

Domain domain_of(records::Api api);

std::string_view name_of(Domain domain);
std::string_view name_of(records::Api api);
std::string_view name_of(records::CopyOperation operation);
std::string_view name_of(records::AllocationOperation operation);
std::string_view name_of(records::ScratchOperation operation);

// The part of a domain's file names before _trace.csv or _stats.csv.
std::string_view file_stem(Domain domain);

// Those of the calls that drive devices.
std::vector<Domain> library_domains();

}  // namespace warpwave::analysis
