#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "runtime/definitions.hpp"

// CUPTI keeps a kernel's name at one address while its module is loaded. So a launch needs neither
// the runtime's lock nor a look at the name, which is often hundreds of bytes long.
namespace warpwave::cuda {

inline std::atomic<std::uint32_t> kernel_name_epoch{0};

// Call it when a module may have been unloaded.
inline void forget_kernel_names() { ++kernel_name_epoch; }

inline TextId text_of_kernel_name(const char* name) {
    struct Known {
        const char* name;
        TextId id;
        std::uint32_t epoch;
    };
    constexpr std::size_t prime_count = 509;
    static constinit thread_local std::array<Known, prime_count> cache{};
    if (name == nullptr) return TextId::none;
    Known& known = cache[reinterpret_cast<std::uintptr_t>(name) % prime_count];
    const std::uint32_t epoch = kernel_name_epoch + runtime::text_epoch;  // both only grow
    if (known.name != name || known.epoch != epoch)
        known = {name, runtime::define_text(name), epoch};
    return known.id;
}

}  // namespace warpwave::cuda
