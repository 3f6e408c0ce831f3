#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/amd/host_buffer.hpp"
#include "base/ids.hpp"

// The memory that a replay puts back: a GPU's ordinary allocations and its modules' variables.
namespace warpwave::amd {

struct MemoryRange {
    std::uintptr_t address = 0;
    std::size_t size_bytes = 0;
};

// Ranges are known by their first address.
void add_device_memory(AgentId agent, MemoryRange range);
void remove_device_memory(std::uintptr_t address);

// The host fills in kernels' arguments at any time, so the range that holds some is never restored.
void note_kernel_arguments(const void* address);

// Throws an Error if a snapshot would miss memory that kernels change, or undo another's writes.
void require_restorable_memory(AgentId agent);

class Snapshot {
  public:
    // Both throw an Error. The agent must be idle.
    Snapshot(AgentId agent, hsa_agent_t hsa_agent);
    void restore() const;

  private:
    struct Part {
        MemoryRange range;
        std::uint64_t serial;
    };

    std::vector<Part> parts_;
    std::optional<HostBuffer> contents_;
};

// HSA has shut down.
void forget_device_memory();
void forget_device_memory_in_child();

}  // namespace warpwave::amd
