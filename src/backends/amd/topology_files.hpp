#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// Reads the topology that AMD's kernel driver shows in sysfs.
namespace warpwave::amd {

// A `properties` file. The driver has gained properties over time, so a missing one is 0.
struct Properties {
    std::map<std::string, std::uint64_t> values;

    std::uint64_t wide(const std::string& name) const;
    std::uint32_t operator[](const std::string& name) const {
        return static_cast<std::uint32_t>(wide(name));
    }
};

struct NodeFiles {
    std::uint32_t number = 0;  // of its folder
    std::uint32_t gpu_id = 0;  // 0 for a CPU
    bool is_damaged = false;
    bool is_usable = true;  // false if this process cannot open the GPU's device file
    std::string name;
    Properties properties;
    std::vector<Properties> memory_banks;
    std::vector<Properties> caches;
    std::vector<Properties> links;
};

// Leaves out the GPUs that a control group keeps from this process, and warns of damaged nodes.
std::vector<NodeFiles> read_topology();

}  // namespace warpwave::amd
