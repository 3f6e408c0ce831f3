#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "base/error.hpp"

namespace warpwave {

inline std::uintptr_t address_of(const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
}

// Whether any number is an address of this process.
inline bool is_mapped(std::uintptr_t address) {
    const ErrnoGuard errno_guard;
    unsigned char is_resident = 0;
    const std::uintptr_t page = address - address % getpagesize();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return mincore(reinterpret_cast<void*>(page), 1, &is_resident) == 0;
}

}  // namespace warpwave
