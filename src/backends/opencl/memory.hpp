#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/opencl/dispatch.hpp"
#include "runtime/allocation.hpp"

// Allocations, and what copies need to know about them.
namespace warpwave::opencl {

// For memory that has an address: shared virtual and unified memory.
void report_allocated(runtime::Allocation& allocation, const void* address, std::size_t size_bytes,
                      AgentId agent);

// Call this before the runtime frees the memory, when no other thread can have its address yet.
// False if the address was not allocated.
bool forget_allocation(const void* address);

runtime::Allocation begin_freeing(const void* address);
void report_freed(runtime::Allocation& allocation, const void* address);

// The host, unless the address lies in an allocation on a device.
AgentId agent_holding(const void* address);

// Unmapping copies back only what was mapped for writing. `object` is null for virtual memory.
void remember_mapping(cl_mem object, const void* address, std::uint64_t writable_bytes);
std::uint64_t take_writable_bytes(cl_mem object, const void* address);

}  // namespace warpwave::opencl
