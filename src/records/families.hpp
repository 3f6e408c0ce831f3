#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

// The families of API calls. The runtime's topics, the flags, the summary and every export go by
// the tables here, and apis/README.md says what else a new family needs.
namespace warpwave::records {

// Numbered as the tool API's callback tracing kinds. Traces store these.
enum class Api : std::uint16_t {
    hsa_core = 1,
    hsa_amd = 2,
    hsa_image = 3,
    hsa_finalizer = 4,
    hip_runtime = 5,
    hip_compiler = 6,
    marker_core = 7,
    marker_control = 8,
    marker_name = 9,
    rccl = 14,
    openmp = 15,
    rocdecode = 18,
    rocjpeg = 19,
    marker_range = 21,
    opencl = 64,
    cuda_runtime = 65,
    cuda_driver = 66,
};

constexpr bool is_hsa(Api api) { return api >= Api::hsa_core && api <= Api::hsa_finalizer; }

// False for the APIs through which a program describes what it does on the host.
constexpr bool drives_devices(Api api) {
    return api != Api::marker_core && api != Api::marker_control && api != Api::marker_name &&
           api != Api::marker_range && api != Api::openmp;
}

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

struct DomainNames {
    Domain domain;
    std::string_view name;
    std::string_view file_stem;  // before _trace.csv or _stats.csv
    std::string_view library;    // whose calls these are, if they drive devices
};

// In the order of rocprofv3's tables, and then ours.
inline constexpr DomainNames domains[]{
    {Domain::hsa_api, "HSA_API", "hsa_api", "HSA"},
    {Domain::hip_api, "HIP_API", "hip_api", "HIP"},
    {Domain::marker_api, "MARKER_API", "marker_api"},
    {Domain::kernel_dispatch, "KERNEL_DISPATCH", "kernel"},
    {Domain::memory_copy, "MEMORY_COPY", "memory_copy"},
    {Domain::scratch_memory, "SCRATCH_MEMORY", "scratch_memory"},
    {Domain::rccl_api, "RCCL_API", "rccl_api", "RCCL"},
    {Domain::memory_allocation, "MEMORY_ALLOCATION", "memory_allocation"},
    {Domain::rocdecode_api, "ROCDECODE_API", "rocdecode_api", "rocDecode"},
    {Domain::rocjpeg_api, "ROCJPEG_API", "rocjpeg_api", "rocJPEG"},
    {Domain::openmp, "OMPT", "ompt"},
    {Domain::opencl_api, "OPENCL_API", "opencl_api", "OpenCL"},
    {Domain::cuda_api, "CUDA_API", "cuda_api", "CUDA"},
};
constexpr std::size_t domain_count = std::size(domains);

constexpr const DomainNames& names_of(Domain domain) {
    const DomainNames* names = domains;
    while (names->domain != domain) ++names;
    return *names;
}

struct Family {
    Api api;
    Domain domain;
    std::string_view kind;  // rocprofv3 adds _EXT where the tool API's buffers have the arguments
    const char* flag = nullptr;  // that has it recorded
    // With this the flag is made from this row, and is a part of --runtime-trace.
    const char* variable = nullptr;
};

inline constexpr Family families[]{
    {Api::opencl, Domain::opencl_api, "OPENCL_API", "opencl-trace"},
    {Api::cuda_runtime, Domain::cuda_api, "CUDA_RUNTIME_API", "cuda-trace"},
    {Api::cuda_driver, Domain::cuda_api, "CUDA_DRIVER_API", "cuda-trace"},
    {Api::hip_runtime, Domain::hip_api, "HIP_RUNTIME_API_EXT", "hip-runtime-trace"},
    {Api::hip_compiler, Domain::hip_api, "HIP_COMPILER_API_EXT", "hip-compiler-trace"},
    {Api::hsa_core, Domain::hsa_api, "HSA_CORE_API", "hsa-core-trace"},
    {Api::hsa_amd, Domain::hsa_api, "HSA_AMD_EXT_API", "hsa-amd-trace"},
    {Api::hsa_image, Domain::hsa_api, "HSA_IMAGE_EXT_API", "hsa-image-trace"},
    {Api::hsa_finalizer, Domain::hsa_api, "HSA_FINALIZE_EXT_API", "hsa-finalizer-trace"},
    {Api::rccl, Domain::rccl_api, "RCCL_API", "rccl-trace", "ROCPROF_RCCL_API_TRACE"},
    {Api::rocdecode, Domain::rocdecode_api, "ROCDECODE_API_EXT", "rocdecode-trace",
     "ROCPROF_ROCDECODE_API_TRACE"},
    {Api::rocjpeg, Domain::rocjpeg_api, "ROCJPEG_API", "rocjpeg-trace",
     "ROCPROF_ROCJPEG_API_TRACE"},
    {Api::marker_core, Domain::marker_api, "MARKER_CORE_API"},
    {Api::marker_control, Domain::marker_api, "MARKER_CONTROL_API", "marker-trace"},
    {Api::marker_name, Domain::marker_api, "MARKER_NAME_API"},
    {Api::marker_range, Domain::marker_api, "MARKER_CORE_RANGE_API", "marker-trace"},
    {Api::openmp, Domain::openmp, "OMPT"},
};
constexpr std::uint8_t family_count = std::size(families);

// `family_count` for one that only a later version knows.
constexpr std::uint8_t index_of(Api api) {
    std::uint8_t index = 0;
    while (index < family_count && families[index].api != api) ++index;
    return index;
}

}  // namespace warpwave::records
