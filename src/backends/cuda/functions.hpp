#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// What CUDA's functions do, told by their names so that it holds for every CUPTI version.
namespace warpwave::cuda {

// What a driver function means for the work that we follow. The runtime's functions need no role,
// because they do their work through the driver's.
enum class Role : std::uint8_t {
    none,
    launches_kernel,
    copies,
    fills,
    launches_graph,
    loads_module,
    unloads_module,
    begins_capture,
    ends_capture,
    changes_memory,  // allocates, maps, frees or reveals it, or writes a word to it
    shares_memory,   // with something that a replay cannot restore
};

Role role_of(std::string_view name);

// Whether a kernel of this name exchanges data with other GPUs, and so can run only once.
bool communicates(std::string_view kernel_name);

// Whether the function merely returns something that the runtime has at hand.
bool is_getter(std::string_view name);

// Whether the driver function is known to neither observe nor change device memory, the progress of
// kernels, or anything that repeating an earlier launch depends on.
bool is_harmless_to_batch(std::string_view name);

// Whether it prepares memory for another device to reach, such as a network card.
bool exposes_memory(std::string_view name);

// CUPTI appends the CUDA version to the runtime's names: cudaLaunchKernel_v7000.
std::string public_name(std::string_view cupti_name);

}  // namespace warpwave::cuda
