#include "backends/amd/functions.hpp"

#include <algorithm>
#include <atomic>

#include "runtime/definitions.hpp"

namespace warpwave::amd {

void define_operations(Family family, std::size_t count) {
    static std::array<std::atomic<bool>, family_count> is_defined{};
    if (is_defined[number(family)].exchange(true)) return;
    for (const Function& function : functions_of(family).first(count)) {
        runtime::define_operation(
            {runtime::api_of(topic_of(family)), function.operation, std::string(function.name)});
    }
}

void wrap(Family family, std::size_t operation, void*& entry) {
    void* const wrapper = functions_of(family)[operation].wrapper;
    if (entry == nullptr || entry == wrapper) return;
    Route& way = route(family, operation);
    way.real = entry;
    way.next = way.hook != nullptr ? way.hook : entry;
    std::atomic_ref(entry).store(wrapper, std::memory_order_release);
}

void wrap_all(Family family, std::span<void*> entries) {
    const std::size_t count = std::min(entries.size(), functions_of(family).size());
    define_operations(family, count);
    for (std::size_t operation = 0; operation < count; ++operation) {
        wrap(family, operation, entries[operation]);
    }
}

}  // namespace warpwave::amd
