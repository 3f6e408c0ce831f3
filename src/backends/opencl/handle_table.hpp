#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace warpwave::opencl {

// What we know about OpenCL objects, for as long as the program holds a reference to them. It
// counts the program's references itself, because a runtime's own count includes internal ones.
template <typename Value>
class HandleTable {
  public:
    std::shared_ptr<Value> insert(const void* handle, std::shared_ptr<Value> value) {
        const std::lock_guard lock(mutex_);
        entries_[handle] = {value, 1};
        return value;
    }

    std::shared_ptr<Value> find(const void* handle) {
        const std::lock_guard lock(mutex_);
        const auto entry = entries_.find(handle);
        return entry != entries_.end() ? entry->second.value : nullptr;
    }

    void retain(const void* handle) {
        const std::lock_guard lock(mutex_);
        const auto entry = entries_.find(handle);
        if (entry != entries_.end()) ++entry->second.references;
    }

    // Gives the value if that was the last reference. Call it before the runtime's own release,
    // after which another thread may get the same handle for a new object.
    std::shared_ptr<Value> release(const void* handle) {
        const std::lock_guard lock(mutex_);
        const auto entry = entries_.find(handle);
        if (entry == entries_.end() || --entry->second.references > 0) return nullptr;
        return std::move(entries_.extract(entry).mapped().value);
    }

  private:
    struct Entry {
        std::shared_ptr<Value> value;
        std::uint32_t references = 0;
    };

    std::mutex mutex_;
    std::unordered_map<const void*, Entry> entries_;
};

}  // namespace warpwave::opencl
