#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace warpwave::counters {

// Numbered as the tool API's dimensions.
enum class Axis : std::uint8_t { xcc = 1, aid, shader_engine, agent, shader_array, wgp, instance };

constexpr std::array<std::string_view, 7> axis_names{
    "DIMENSION_XCC",          "DIMENSION_AID", "DIMENSION_SHADER_ENGINE", "DIMENSION_AGENT",
    "DIMENSION_SHADER_ARRAY", "DIMENSION_WGP", "DIMENSION_INSTANCE"};

inline std::string_view name_of(Axis axis) { return axis_names[static_cast<int>(axis) - 1]; }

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

// Of the instance at `index`. Along an axis that the shape lacks, it is 0.
inline std::size_t position_along(Axis axis, const Shape& shape, std::size_t index) {
    std::size_t stride = instance_count(shape);
    for (const Dimension& dimension : shape) {
        stride /= dimension.extent;
        if (dimension.axis == axis) return index / stride % dimension.extent;
    }
    return 0;
}

}  // namespace warpwave::counters
