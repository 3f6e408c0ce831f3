#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <new>
#include <utility>

namespace warpwave::sdk {

// Objects that are never destroyed, by their handles, which count from 1. It takes no lock, so it
// is safe to use in any callback and after a fork.
template <typename Object>
class HandleList {
  public:
    static constexpr std::size_t capacity = 4096;

    // Gives the handle to the constructor first. Throws std::bad_alloc if the list is full.
    template <typename... Arguments>
    Object& add(Arguments&&... arguments) {
        const std::uint64_t handle = ++last_handle_;
        if (handle > capacity) throw std::bad_alloc();
        auto* object = new Object(handle, std::forward<Arguments>(arguments)...);
        objects_[handle - 1] = object;
        return *object;
    }

    // Null if unknown.
    Object* find(std::uint64_t handle) const {
        return handle - 1 < capacity ? objects_[handle - 1].load() : nullptr;
    }

    std::uint64_t last_handle() const { return std::min<std::uint64_t>(last_handle_, capacity); }

    void for_each(const auto& act) const {
        for (std::uint64_t handle = 1; handle <= last_handle(); ++handle) {
            if (Object* object = find(handle)) act(*object);
        }
    }

  private:
    std::atomic<std::uint64_t> last_handle_{0};
    std::array<std::atomic<Object*>, capacity> objects_{};
};

}  // namespace warpwave::sdk
