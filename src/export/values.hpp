#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "records/definitions.hpp"

// What several formats derive from records in the same way.
namespace warpwave::exports {

inline std::uint64_t lds_block_bytes(const records::Kernel& kernel) {
    constexpr std::uint64_t granule = 512;
    return (kernel.static_shared_bytes + granule - 1) / granule * granule;
}

std::uint64_t volume(const auto& extent) { return std::uint64_t{extent.x} * extent.y * extent.z; }

// CPU, GPU or UNK.
std::string_view type_name(records::AgentType type);

struct AgentNumber {
    std::string column;  // Cu_Count
    std::string key;     // cu_count
    std::uint64_t value = 0;
};

// The columns of agent_info.csv from Cpu_Cores_Count to Grid_Max_Dim_Z.
std::vector<AgentNumber> agent_numbers(const records::Agent& agent);

}  // namespace warpwave::exports
