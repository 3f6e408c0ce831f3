#pragma once

#include <cstddef>

#include "backends/amd/hsa.hpp"

namespace warpwave::amd {

// Zeroed host memory that a GPU reaches past its caches, and can fetch commands from.
class HostBuffer {
  public:
    // Throws an Error if HSA has none.
    HostBuffer(hsa_agent_t gpu, std::size_t size_bytes);
    HostBuffer(const HostBuffer&) = delete;
    HostBuffer& operator=(const HostBuffer&) = delete;
    ~HostBuffer();

    std::byte* data() const { return static_cast<std::byte*>(data_); }

  private:
    void* data_ = nullptr;
    unsigned hsa_life_ = hsa_life;
};

}  // namespace warpwave::amd
