#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <rocprofiler-sdk/hsa/api_id.h>

#include <atomic>
#include <string>

#include "backends/amd/functions.hpp"
#include "base/error.hpp"

// These functions of the tables are missing from the public headers, or from those of ROCm 5.2.
// Only their types are used.
namespace warpwave::amd::later {

using PacketWriter = void(const void* packets, std::uint64_t count);
using PacketHandler = void(const void* packets, std::uint64_t count, std::uint64_t first_index,
                           void* data, PacketWriter* write);

decltype(hsa_queue_create) hsa_amd_queue_intercept_create;
hsa_status_t hsa_amd_queue_intercept_register(hsa_queue_t*, PacketHandler*, void* data);
hsa_status_t hsa_amd_queue_get_info(hsa_queue_t*, uint32_t attribute, void* value);
hsa_status_t hsa_amd_memory_async_copy_on_engine(void* destination, hsa_agent_t, const void* source,
                                                 hsa_agent_t, size_t, uint32_t dependency_count,
                                                 const hsa_signal_t*, hsa_signal_t completion,
                                                 uint32_t engine, bool forces_engine);
hsa_status_t hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t, size_t, uint32_t type,
                                        uint64_t flags, uint64_t* handle);
hsa_status_t hsa_amd_vmem_handle_release(uint64_t handle);
hsa_status_t hsa_amd_vmem_map(void* address, size_t, size_t offset, uint64_t handle,
                              uint64_t flags);
hsa_status_t hsa_amd_vmem_unmap(void* address, size_t);

}  // namespace warpwave::amd::later

// The ways to name one of HSA's functions, each giving an HsaFunction.
#define HSA_CORE(name) \
    HsaFunction<decltype(::name)> { Family::hsa_core, ROCPROFILER_HSA_CORE_API_ID_##name }
#define HSA_AMD(name) \
    HsaFunction<decltype(::name)> { Family::hsa_amd_ext, ROCPROFILER_HSA_AMD_EXT_API_ID_##name }
#define HSA_LATER(name)                                            \
    HsaFunction<decltype(later::name)> {                           \
        Family::hsa_amd_ext, ROCPROFILER_HSA_AMD_EXT_API_ID_##name \
    }

namespace warpwave::amd {

// Goes up when HSA shuts down, and in a forked child: what HSA gave before is gone.
inline constinit std::atomic<unsigned> hsa_life{0};

// HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG, which older headers lack.
constexpr std::uint32_t executable_memory_flag = 4;

template <typename Signature>
struct HsaFunction;

template <typename Result, typename... Values>
struct HsaFunction<Result(Values...)> {
    Family family;
    std::size_t operation;

    // Calls the real function, so the call is never traced.
    Result operator()(Values... values) const {
        return reinterpret_cast<Result (*)(Values...)>(route(family, operation).real)(values...);
    }

    void hook(Result (*function)(Values...)) const { set_hook(family, operation, function); }
};

inline void check(hsa_status_t status, const char* action) {
    if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_INFO_BREAK) return;
    throw Error(std::string("HSA could not ") + action + " (status " + std::to_string(status) +
                ")");
}

// The answer of a *_get_info function, or zero if it fails.
template <typename Value>
Value query(auto get_info, auto... subject_and_attribute) {
    Value value{};
    return get_info(subject_and_attribute..., &value) == HSA_STATUS_SUCCESS ? value : Value{};
}

// Each sets the hooks of its file.
void install_allocation_hooks();
void install_copy_hooks();
void install_device_memory_hooks();
void install_executable_hooks();
void install_queue_hooks();
void install_signal_hooks();

// Takes the callbacks of the table through which ROCr reports scratch memory.
void install_scratch_callbacks(std::span<void*> entries);

// AMD's OpenCL runs on HSA, and the OpenCL layer records its work already.
bool is_called_by_opencl();

// Call it whenever HSA is initialized, as OpenCL may be the caller.
void look_for_opencl();

}  // namespace warpwave::amd
