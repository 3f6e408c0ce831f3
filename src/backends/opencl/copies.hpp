#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/opencl/dispatch.hpp"
#include "records/events.hpp"

namespace warpwave::opencl {

records::MemoryCopy describe_copy(AgentId source, AgentId destination, std::uint64_t size_bytes);
records::MemoryCopy describe_fill(AgentId destination, std::uint64_t size_bytes);

// A region of a buffer is in bytes, and one of an image in pixels.
std::uint64_t region_bytes(const std::size_t* region);
std::uint64_t region_bytes(cl_mem image, const std::size_t* region);

}  // namespace warpwave::opencl
