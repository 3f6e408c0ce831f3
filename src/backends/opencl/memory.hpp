#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/opencl/dispatch.hpp"
#include "runtime/allocation.hpp"

// Allocations, and what copies need to know about them.
namespace warpwave::opencl {

// When the host may use an allocation.
enum class Sharing : std::uint8_t { while_mapped, unified_on_device, at_any_time };

// Memory that has an address: shared virtual and unified memory.
struct Addressed {
    void* address;
    std::size_t size_bytes;
    AgentId agent;
    cl_context context;
    Sharing sharing;
};

void report_allocated(runtime::Allocation& allocation, const Addressed& allocated);
std::vector<Addressed> allocations_in(cl_context context);

// Whether it is a memory object that the program holds. Those of graphics APIs are not known.
bool is_live(cl_mem object);
bool has_foreign_objects();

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
bool is_mapped_for_writing(const Addressed& allocation);

template <typename Value>
Value property(cl_mem object, cl_mem_info name) {
    return query<Value>(next.clGetMemObjectInfo, object, name);
}

}  // namespace warpwave::opencl
