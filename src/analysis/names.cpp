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

struct ApiNames {
    Api api;
    Domain domain;
    std::string_view name;
};

// rocprofv3 names the kinds that have arguments in the tool API's buffers with _EXT.
constexpr ApiNames api_names[] = {
    {Api::hsa_core, Domain::hsa_api, "HSA_CORE_API"},
    {Api::hsa_amd, Domain::hsa_api, "HSA_AMD_EXT_API"},
    {Api::hsa_image, Domain::hsa_api, "HSA_IMAGE_EXT_API"},
    {Api::hsa_finalizer, Domain::hsa_api, "HSA_FINALIZE_EXT_API"},
    {Api::hip_runtime, Domain::hip_api, "HIP_RUNTIME_API_EXT"},
    {Api::hip_compiler, Domain::hip_api, "HIP_COMPILER_API_EXT"},
    {Api::marker_core, Domain::marker_api, "MARKER_CORE_API"},
    {Api::marker_control, Domain::marker_api, "MARKER_CONTROL_API"},
    {Api::marker_name, Domain::marker_api, "MARKER_NAME_API"},
    {Api::marker_range, Domain::marker_api, "MARKER_CORE_RANGE_API"},
    {Api::rccl, Domain::rccl_api, "RCCL_API"},
    {Api::openmp, Domain::openmp, "OMPT"},
    {Api::rocdecode, Domain::rocdecode_api, "ROCDECODE_API_EXT"},
    {Api::rocjpeg, Domain::rocjpeg_api, "ROCJPEG_API"},
    {Api::opencl, Domain::opencl_api, "OPENCL_API"},
    {Api::cuda_runtime, Domain::cuda_api, "CUDA_RUNTIME_API"},
    {Api::cuda_driver, Domain::cuda_api, "CUDA_DRIVER_API"},
};

ApiNames names_of(Api api) {
    const auto* const found = std::ranges::find(api_names, api, &ApiNames::api);
    return found != std::end(api_names) ? *found : ApiNames{api, Domain::marker_api, "UNKNOWN"};
}

}  // namespace

Domain domain_of(Api api) { return names_of(api).domain; }

std::string_view name_of(Api api) { return names_of(api).name; }

std::string_view name_of(Domain domain) {
    return pick(number(domain), {"KERNEL_DISPATCH", "MEMORY_COPY", "MEMORY_ALLOCATION",
                                 "OPENCL_API", "CUDA_API", "MARKER_API", "OMPT", "SCRATCH_MEMORY",
                                 "HIP_API", "HSA_API", "RCCL_API", "ROCDECODE_API", "ROCJPEG_API"});
}

std::string_view file_stem(Domain domain) {
    return pick(number(domain), {"kernel", "memory_copy", "memory_allocation", "opencl_api",
                                 "cuda_api", "marker_api", "ompt", "scratch_memory", "hip_api",
                                 "hsa_api", "rccl_api", "rocdecode_api", "rocjpeg_api"});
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
