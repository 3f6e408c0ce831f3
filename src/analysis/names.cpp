#include "analysis/names.hpp"

#include <algorithm>
#include <initializer_list>

namespace warpwave::analysis {
namespace {

using records::Api;

// A trace from a later version may hold values that we have no name for.
std::string_view pick(std::size_t index, std::initializer_list<std::string_view> names) {
    return index < names.size() ? names.begin()[index] : "UNKNOWN";
}

records::Family family_of(Api api) {
    const std::size_t index = records::index_of(api);
    return index < records::family_count ? records::families[index]
                                         : records::Family{api, Domain::marker_api, "UNKNOWN"};
}

}  // namespace

Domain domain_of(Api api) { return family_of(api).domain; }

std::string_view name_of(Api api) { return family_of(api).kind; }

std::string_view name_of(Domain domain) { return names_of(domain).name; }

std::string_view file_stem(Domain domain) { return names_of(domain).file_stem; }

std::vector<Domain> library_domains() {
    std::vector<Domain> found;
    for (const records::DomainNames& names : records::domains) {
        if (!names.library.empty()) found.push_back(names.domain);
    }
    std::ranges::sort(found);
    return found;
}

std::string_view name_of(records::CopyOperation operation) {
    return pick(number(operation), {"MEMORY_COPY_NONE", "MEMORY_COPY_HOST_TO_HOST",
                                    "MEMORY_COPY_HOST_TO_DEVICE", "MEMORY_COPY_DEVICE_TO_HOST",
                                    "MEMORY_COPY_DEVICE_TO_DEVICE", "MEMORY_COPY_MEMSET"});
}

std::string_view name_of(records::AllocationOperation operation) {
    return pick(number(operation), {"MEMORY_ALLOCATION_NONE", "MEMORY_ALLOCATION_ALLOCATE",
                                    "MEMORY_ALLOCATION_VMEM_ALLOCATE", "MEMORY_ALLOCATION_FREE",
                                    "MEMORY_ALLOCATION_VMEM_FREE"});
}

std::string_view name_of(records::ScratchOperation operation) {
    return pick(number(operation), {"SCRATCH_MEMORY_NONE", "SCRATCH_MEMORY_ALLOC",
                                    "SCRATCH_MEMORY_FREE", "SCRATCH_MEMORY_ASYNC_RECLAIM"});
}

}  // namespace warpwave::analysis
