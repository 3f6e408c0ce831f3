#include "backends/cuda/memory_map.hpp"

namespace warpwave::cuda {

void MemoryMap::add(Region region) {
    if (region.address == 0 || region.size_bytes == 0) return;
    const std::lock_guard lock(mutex_);
    const auto known = by_address_.find(region.address);
    if (known != by_address_.end() && known->second.size_bytes == region.size_bytes &&
        known->second.buffer_id == region.buffer_id && known->second.context == region.context) {
        return;
    }
    erase(region.address, region.size_bytes);
    region.serial = ++last_serial_;
    by_address_[region.address] = region;
}

void MemoryMap::erase(std::uint64_t address, std::uint64_t size_bytes) {
    auto first = by_address_.lower_bound(address);
    if (first != by_address_.begin()) {
        const Region& before = std::prev(first)->second;
        if (before.address + before.size_bytes > address) --first;
    }
    by_address_.erase(first, by_address_.lower_bound(address + size_bytes));
}

void MemoryMap::remove(std::uint64_t address, std::uint64_t size_bytes) {
    const std::lock_guard lock(mutex_);
    erase(address, size_bytes);
}

void MemoryMap::remove_all_of(CUcontext context) {
    const std::lock_guard lock(mutex_);
    std::erase_if(by_address_, [&](const auto& entry) { return entry.second.context == context; });
}

std::vector<Region> MemoryMap::regions() const {
    const std::lock_guard lock(mutex_);
    std::vector<Region> all;
    all.reserve(by_address_.size());
    for (const auto& [address, region] : by_address_) all.push_back(region);
    return all;
}

bool MemoryMap::still_has(const Region& region) const {
    const std::lock_guard lock(mutex_);
    const auto found = by_address_.find(region.address);
    return found != by_address_.end() && found->second.serial == region.serial;
}

void MemoryMap::add_hazard(const std::string& reason) {
    const std::lock_guard lock(mutex_);
    if (hazard_.empty()) hazard_ = reason;
}

std::string MemoryMap::hazard() const {
    const std::lock_guard lock(mutex_);
    return hazard_;
}

}  // namespace warpwave::cuda
