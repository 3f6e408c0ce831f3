#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/ids.hpp"

// What AMD's kernel driver says about an agent. As in definitions.hpp: append, and never reorder.
namespace warpwave::records {

struct MemoryBank {
    std::uint32_t heap_type = 0;
    std::uint32_t flags = 0;
    std::uint32_t width_bits = 0;
    std::uint32_t clock_mhz = 0;
    std::uint64_t size_bytes = 0;

    static void fields(auto& self, auto& visit) {
        visit(self.heap_type, self.flags, self.width_bits, self.clock_mhz, self.size_bytes);
    }
};

struct Cache {
    std::uint64_t first_processor = 0;
    std::uint64_t size_kib = 0;
    std::uint32_t level = 0;
    std::uint32_t line_bytes = 0;
    std::uint32_t lines_per_tag = 0;
    std::uint32_t ways = 0;
    std::uint32_t latency = 0;
    std::uint32_t type = 0;

    static void fields(auto& self, auto& visit) {
        visit(self.first_processor, self.size_kib, self.level, self.line_bytes, self.lines_per_tag,
              self.ways, self.latency, self.type);
    }
};

// From the agent that lists it.
struct Link {
    AgentId to{};
    std::uint32_t type = 0;
    std::uint32_t version_major = 0;
    std::uint32_t version_minor = 0;
    std::uint32_t weight = 0;
    std::uint32_t min_latency = 0;
    std::uint32_t max_latency = 0;
    std::uint32_t min_bandwidth = 0;
    std::uint32_t max_bandwidth = 0;
    std::uint32_t recommended_transfer_bytes = 0;
    std::uint32_t flags = 0;

    static void fields(auto& self, auto& visit) {
        visit(self.to, self.type, self.version_major, self.version_minor, self.weight,
              self.min_latency, self.max_latency, self.min_bandwidth, self.max_bandwidth,
              self.recommended_transfer_bytes, self.flags);
    }
};

struct KfdNode {
    // By the names of the tool API's fields, which are also those of agent_info.csv's columns.
    // They take precedence over what follows from the agent's own fields.
    std::map<std::string, std::uint64_t> numbers;
    std::string model;
    std::vector<MemoryBank> memory_banks;
    std::vector<Cache> caches;
    std::vector<Link> links;
    bool is_visible_to_hsa = true;
    bool is_visible_to_hip = true;
    std::uint32_t opencl_position = 0;  // among the devices of AMD's OpenCL, from 1; 0 if hidden
    std::uint32_t hsa_node = 0;  // HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, of a GPU that is usable

    static void fields(auto& self, auto& visit) {
        visit(self.numbers, self.model, self.memory_banks, self.caches, self.links,
              self.is_visible_to_hsa, self.is_visible_to_hip, self.opencl_position, self.hsa_node);
    }
};

}  // namespace warpwave::records
