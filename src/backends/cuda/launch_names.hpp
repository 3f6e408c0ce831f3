#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <string>

#include "base/immortal.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::cuda {

// Spares a launch the runtime's lock. CUPTI keeps a name at one address while its module is loaded.
inline TextId text_of_kernel_name(const char* name) {
    struct alignas(64) Known {
        std::mutex mutex;
        std::string name;
        TextId id{};
        std::uint32_t epoch = 0;
    };
    constexpr std::size_t prime_count = 509;
    if (name == nullptr) return TextId::none;
    auto& cache = immortal<std::array<Known, prime_count>>();
    Known& known = cache[reinterpret_cast<std::uintptr_t>(name) % prime_count];
    const std::uint32_t epoch = runtime::text_epoch;
    const std::lock_guard lock(known.mutex);
    if (known.id == TextId::none || known.epoch != epoch || known.name != name) {
        known.id = TextId::none;
        known.name = name;
        known.epoch = epoch;
        known.id = runtime::define_text(name);
    }
    return known.id;
}

}  // namespace warpwave::cuda
