#include "backends/amd/agents.hpp"
#include "runtime/allocation.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {
namespace {

using Change = runtime::Allocation::Change;
using Operation = records::AllocationOperation;

bool is_followed() {
    return runtime::audience_of(runtime::Topic::allocations) != nullptr && !is_called_by_opencl();
}

std::uint64_t as_address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
std::uint64_t as_address(std::uint64_t handle) { return handle; }

hsa_status_t allocate(Operation operation, std::uint64_t pool, std::size_t size_bytes,
                      const auto* result, const auto& call) {
    if (!is_followed()) return call();
    Change change{.operation = operation, .size_bytes = size_bytes};
    std::optional<runtime::Allocation> allocation;
    runtime::guarded([&] {
        change.agent = agent_of_pool(pool);
        allocation.emplace([&] { return change; });
    });
    const hsa_status_t status = call();
    if (status != HSA_STATUS_SUCCESS || !allocation) return status;
    change.address = as_address(*result);
    runtime::guarded([&] { allocation->report(change); });
    return status;
}

hsa_status_t release(Operation operation, std::uint64_t address, const auto& call) {
    if (address == 0 || !is_followed()) return call();
    const Change change{operation, address};
    std::optional<runtime::Allocation> allocation;
    runtime::guarded([&] { allocation.emplace([&] { return change; }); });
    const hsa_status_t status = call();
    if (status != HSA_STATUS_SUCCESS || !allocation) return status;
    runtime::guarded([&] { allocation->report(change); });
    return status;
}

hsa_status_t allocate_in_region(hsa_region_t region, size_t size_bytes, void** result) {
    return allocate(Operation::allocate, region.handle, size_bytes, result,
                    [=] { return HSA_CORE(hsa_memory_allocate)(region, size_bytes, result); });
}

hsa_status_t allocate_in_pool(hsa_amd_memory_pool_t pool, size_t size_bytes, uint32_t flags,
                              void** result) {
    return allocate(Operation::allocate, pool.handle, size_bytes, result, [=] {
        return HSA_AMD(hsa_amd_memory_pool_allocate)(pool, size_bytes, flags, result);
    });
}

hsa_status_t create_handle(hsa_amd_memory_pool_t pool, size_t size_bytes, uint32_t type,
                           uint64_t flags, uint64_t* result) {
    return allocate(Operation::vmem_allocate, pool.handle, size_bytes, result, [=] {
        return HSA_LATER(hsa_amd_vmem_handle_create)(pool, size_bytes, type, flags, result);
    });
}

hsa_status_t free_in_region(void* address) {
    return release(Operation::free, as_address(address),
                   [=] { return HSA_CORE(hsa_memory_free)(address); });
}

hsa_status_t free_in_pool(void* address) {
    return release(Operation::free, as_address(address),
                   [=] { return HSA_AMD(hsa_amd_memory_pool_free)(address); });
}

hsa_status_t release_handle(uint64_t handle) {
    return release(Operation::vmem_free, handle,
                   [=] { return HSA_LATER(hsa_amd_vmem_handle_release)(handle); });
}

}  // namespace

void install_allocation_hooks() {
    HSA_CORE(hsa_memory_allocate).hook(allocate_in_region);
    HSA_CORE(hsa_memory_free).hook(free_in_region);
    HSA_AMD(hsa_amd_memory_pool_allocate).hook(allocate_in_pool);
    HSA_AMD(hsa_amd_memory_pool_free).hook(free_in_pool);
    HSA_LATER(hsa_amd_vmem_handle_create).hook(create_handle);
    HSA_LATER(hsa_amd_vmem_handle_release).hook(release_handle);
}

}  // namespace warpwave::amd
