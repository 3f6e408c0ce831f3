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
    return api == records::Api::opencl ? Domain::opencl_api : Domain::cuda_api;
}

std::string_view name_of(Domain domain) {
    return pick(number(domain),
                {"KERNEL_DISPATCH", "MEMORY_COPY", "MEMORY_ALLOCATION", "OPENCL_API", "CUDA_API"});
}

std::string_view file_stem(Domain domain) {
    return pick(number(domain),
                {"kernel", "memory_copy", "memory_allocation", "opencl_api", "cuda_api"});
}

std::string_view name_of(records::Api api) {
    return pick(number(api) - number(records::Api::opencl),
                {"OPENCL_API", "CUDA_RUNTIME_API", "CUDA_DRIVER_API"});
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
