#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// Applies the variables that hide GPUs from AMD's runtimes, by those runtimes' own rules.
namespace warpwave::amd {

// Each runtime's devices in its own order, as indices into the list of usable GPUs.
struct VisibleGpus {
    std::vector<std::size_t> hsa;
    std::vector<std::size_t> hip;
    std::vector<std::size_t> opencl;
};

// Takes the driver's unique id of each usable GPU, or 0 where there is none.
VisibleGpus find_visible_gpus(const std::vector<std::uint64_t>& unique_ids);

}  // namespace warpwave::amd
