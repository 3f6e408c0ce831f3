#include "backends/amd/host_buffer.hpp"

#include <cstring>

#include "backends/amd/agents.hpp"

namespace warpwave::amd {
namespace {

// That for kernels' arguments.
hsa_amd_memory_pool_t uncached_pool() {
    static constexpr auto take_if_uncached = [](hsa_amd_memory_pool_t pool, void* found) {
        const auto flags = query<std::uint32_t>(HSA_AMD(hsa_amd_memory_pool_get_info), pool,
                                                HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS);
        if ((flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT) == 0) return HSA_STATUS_SUCCESS;
        *static_cast<hsa_amd_memory_pool_t*>(found) = pool;
        return HSA_STATUS_INFO_BREAK;
    };
    const auto search = [](hsa_agent_t agent, void* found) {
        if (agent_of(agent) != AgentId::host) return HSA_STATUS_SUCCESS;
        return HSA_AMD(hsa_amd_agent_iterate_memory_pools)(agent, take_if_uncached, found);
    };
    hsa_amd_memory_pool_t pool{};
    check(HSA_CORE(hsa_iterate_agents)(search, &pool), "list its memory pools");
    return pool;
}

}  // namespace

// A ROCr that refuses the flag makes all memory executable.
HostBuffer::HostBuffer(hsa_agent_t gpu, std::size_t size_bytes) {
    const auto allocate = [&, pool = uncached_pool()](std::uint32_t flags) {
        return HSA_AMD(hsa_amd_memory_pool_allocate)(pool, size_bytes, flags, &data_);
    };
    hsa_status_t status = allocate(executable_memory_flag);
    if (status == HSA_STATUS_ERROR_INVALID_ARGUMENT) status = allocate(0);
    check(status, "allocate host memory");
    status = HSA_AMD(hsa_amd_agents_allow_access)(1, &gpu, nullptr, data_);
    if (status != HSA_STATUS_SUCCESS) HSA_AMD(hsa_amd_memory_pool_free)(data_);
    check(status, "show host memory to a GPU");
    std::memset(data_, 0, size_bytes);
}

HostBuffer::~HostBuffer() {
    if (hsa_life_ == hsa_life) HSA_AMD(hsa_amd_memory_pool_free)(data_);
}

}  // namespace warpwave::amd
