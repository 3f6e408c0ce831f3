#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace warpwave::cuda {

struct Region {
    std::uint64_t address = 0;
    std::uint64_t size_bytes = 0;
    CUcontext context = nullptr;  // it goes with that, if any
    // Of a module's variable, whose end nobody reports: the driver's id of the memory around it.
    std::uint64_t buffer_id = 0;
    std::uint64_t serial = 0;  // tells it from a later one in the same place
};

// The memory that the program's kernels can change, and whether a replay could restore it all.
class MemoryMap {
  public:
    // It replaces those that it overlaps, unless it is there already.
    void add(Region region);
    void remove(std::uint64_t address, std::uint64_t size_bytes = 1);
    void remove_all_of(CUcontext context);

    std::vector<Region> regions() const;
    bool still_has(const Region& region) const;

    // Why no kernel can be replayed any more, or "". The first reason stays.
    void add_hazard(const std::string& reason);
    std::string hazard() const;

  private:
    void erase(std::uint64_t address, std::uint64_t size_bytes);

    mutable std::mutex mutex_;
    std::map<std::uint64_t, Region> by_address_;
    std::uint64_t last_serial_ = 0;
    std::string hazard_;
};

}  // namespace warpwave::cuda
