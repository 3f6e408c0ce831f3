#include "analysis/names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <initializer_list>
#include <memory>

namespace warpwave::analysis {
namespace {

// A trace from a later version may hold values that we have no name for.
std::string_view pick(std::size_t index, std::initializer_list<std::string_view> names) {
    return index < names.size() ? names.begin()[index] : "UNKNOWN";
}

}  // namespace

Domain domain_of(records::Api api) {
    if (api == records::Api::openmp) return Domain::openmp;
    if (!records::drives_devices(api)) return Domain::marker_api;
    return api == records::Api::opencl ? Domain::opencl_api : Domain::cuda_api;
}

std::string_view name_of(Domain domain) {
    return pick(number(domain), {"KERNEL_DISPATCH", "MEMORY_COPY", "MEMORY_ALLOCATION",
                                 "OPENCL_API", "CUDA_API", "MARKER_API", "OMPT"});
}

std::string_view file_stem(Domain domain) {
    return pick(number(domain), {"kernel", "memory_copy", "memory_allocation", "opencl_api",
                                 "cuda_api", "marker_api", "ompt"});
}

std::string_view name_of(records::Api api) {
    switch (api) {
        case records::Api::marker_core:
            return "MARKER_CORE_API";
        case records::Api::marker_control:
            return "MARKER_CONTROL_API";
        case records::Api::marker_name:
            return "MARKER_NAME_API";
        case records::Api::openmp:
            return "OMPT";
        case records::Api::marker_range:
            return "MARKER_CORE_RANGE_API";
        case records::Api::opencl:
            return "OPENCL_API";
        case records::Api::cuda_runtime:
            return "CUDA_RUNTIME_API";
        case records::Api::cuda_driver:
            return "CUDA_DRIVER_API";
    }
    return "UNKNOWN";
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

std::string demangled(const std::string& name) {
    // Without this test, a kernel named "f" would become "float".
    if (!name.starts_with("_Z")) return name;
    const std::unique_ptr<char, void (*)(void*)> readable(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    return readable != nullptr ? readable.get() : name;
}

}  // namespace warpwave::analysis
