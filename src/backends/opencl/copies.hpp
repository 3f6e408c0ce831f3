#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/opencl/queue.hpp"
#include "records/events.hpp"

namespace warpwave::opencl {

// A memory object has no address, and goes by its handle.
struct Place {
    AgentId agent;
    const void* address;
};

Node describe_copy(Place source, Place destination, std::uint64_t size_bytes);
Node describe_virtual_copy(const void* from, const void* to, std::uint64_t size_bytes);
Node describe_fill(AgentId destination, std::uint64_t size_bytes);

// A region of a buffer is in bytes, and one of an image in pixels.
std::uint64_t region_bytes(const std::size_t* region);
std::uint64_t region_bytes(cl_mem image, const std::size_t* region);

}  // namespace warpwave::opencl
