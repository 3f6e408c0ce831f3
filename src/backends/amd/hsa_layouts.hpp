#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warpwave::amd {

// The entries of ROCr's tables. One that the runtime lacks is empty.
struct HsaTables {
    std::span<void*> core;
    std::span<void*> amd;
    std::span<void*> finalizer;
    std::span<void*> image;
    std::span<void*> tools;
    std::span<void*> pc_sampling;
    // That of each entry of `amd` that we know. In the other tables, it is the entry's index.
    std::vector<std::uint16_t> amd_operations;
    bool is_rocm_5 = false;
};

// Throws an Error that names the table if one has a layout that we do not know.
HsaTables read_hsa_tables(void* root);

}  // namespace warpwave::amd
