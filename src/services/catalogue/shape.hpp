#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace warpwave::counters {

// Numbered as the tool API's dimensions.
enum class Axis : std::uint8_t { xcc = 1, aid, shader_engine, agent, shader_array, wgp, instance };

struct Dimension {
    Axis axis{};
    std::uint32_t extent = 1;

    bool operator==(const Dimension&) const = default;
};

// Where a counter has instances, in the order of the axes. Its values are listed with the last axis
// running fastest.
using Shape = std::vector<Dimension>;

inline Shape single_value() { return {{Axis::instance, 1}}; }

inline std::size_t instance_count(const Shape& shape) {
    std::size_t count = 1;
    for (const Dimension& dimension : shape) count *= dimension.extent;
    return count;
}

}  // namespace warpwave::counters
