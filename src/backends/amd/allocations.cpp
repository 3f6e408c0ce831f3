#include "backends/amd/agents.hpp"
#include "backends/amd/device_memory.hpp"
#include "backends/amd/sampler.hpp"
#include "runtime/allocation.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/replayer.hpp"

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

// Whether or not anyone replays yet: a tool may come later. Executable memory is a runtime's own.
hsa_status_t allocate_memory(std::uint64_t pool, std::size_t size_bytes, std::uint32_t flags,
                             void** result, const auto& call) {
    runtime::guarded([pool] { prepare_sampling_before_allocation(pool); });
    const hsa_status_t status = allocate(Operation::allocate, pool, size_bytes, result, call);
    if (status != HSA_STATUS_SUCCESS || (flags & executable_memory_flag) != 0) return status;
    runtime::guarded([&] {
        const AgentId agent = agent_of_pool(pool);
        if (agent == AgentId::host || is_called_by_opencl()) return;
        add_device_memory(agent, {as_address(*result), size_bytes});
    });
    return status;
}

template <auto real>
hsa_status_t free_memory(void* address) {
    return release(Operation::free, as_address(address), [=] {
        const counters::NoReplay no_replay;
        remove_device_memory(as_address(address));
        return real(address);
    });
}

hsa_status_t allocate_in_region(hsa_region_t region, size_t size_bytes, void** result) {
    return allocate_memory(region.handle, size_bytes, 0, result, [=] {
        return HSA_CORE(hsa_memory_allocate)(region, size_bytes, result);
    });
}

hsa_status_t allocate_in_pool(hsa_amd_memory_pool_t pool, size_t size_bytes, uint32_t flags,
                              void** result) {
    return allocate_memory(pool.handle, size_bytes, flags, result, [=] {
        return HSA_AMD(hsa_amd_memory_pool_allocate)(pool, size_bytes, flags, result);
    });
}

hsa_status_t create_handle(hsa_amd_memory_pool_t pool, size_t size_bytes, uint32_t type,
                           uint64_t flags, uint64_t* result) {
    return allocate(Operation::vmem_allocate, pool.handle, size_bytes, result, [=] {
        return HSA_LATER(hsa_amd_vmem_handle_create)(pool, size_bytes, type, flags, result);
    });
}

hsa_status_t release_handle(uint64_t handle) {
    return release(Operation::vmem_free, handle,
                   [=] { return HSA_LATER(hsa_amd_vmem_handle_release)(handle); });
}

}  // namespace

void install_allocation_hooks() {
    HSA_CORE(hsa_memory_allocate).hook(allocate_in_region);
    constexpr auto free_in_region = HSA_CORE(hsa_memory_free);
    constexpr auto free_in_pool = HSA_AMD(hsa_amd_memory_pool_free);
    free_in_region.hook(free_memory<free_in_region>);
    HSA_AMD(hsa_amd_memory_pool_allocate).hook(allocate_in_pool);
    free_in_pool.hook(free_memory<free_in_pool>);
    HSA_LATER(hsa_amd_vmem_handle_create).hook(create_handle);
    HSA_LATER(hsa_amd_vmem_handle_release).hook(release_handle);
}

}  // namespace warpwave::amd
