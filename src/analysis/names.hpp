#pragma once

#include <cstdint>
#include <string_view>

#include "records/events.hpp"

// The names that outputs give to kinds, operations and kernels. They are rocprofv3's.
namespace warpwave::analysis {

// What statistics are grouped by, and what each get a CSV file.
enum class Domain : std::uint8_t {
    kernel_dispatch,
    memory_copy,
    memory_allocation,
    opencl_api,
    cuda_api,
    marker_api,
    openmp,
    scratch_memory,
    hip_api,
    hsa_api,
    rccl_api,
    rocdecode_api,
    rocjpeg_api,
};
constexpr std::size_t domain_count = number(Domain::rocjpeg_api) + 1;

Domain domain_of(records::Api api);

std::string_view name_of(Domain domain);
std::string_view name_of(records::Api api);
std::string_view name_of(records::CopyOperation operation);
std::string_view name_of(records::AllocationOperation operation);
std::string_view name_of(records::ScratchOperation operation);

// The part of a domain's file names before _trace.csv or _stats.csv.
std::string_view file_stem(Domain domain);

}  // namespace warpwave::analysis
