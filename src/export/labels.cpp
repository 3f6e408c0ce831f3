#include "export/labels.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/launch_sites.hpp"
#include "base/spelling.hpp"
#include "base/utf8.hpp"
#include "export/text.hpp"

namespace warpwave::exports {

std::string operation_words(std::string_view name) {
    for (const std::string_view prefix :
         {"MEMORY_COPY_", "MEMORY_ALLOCATION_", "SCRATCH_MEMORY_"}) {
        if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    }
    std::string words = lower_case(std::string(name));
    std::ranges::replace(words, '_', ' ');
    return words;
}

std::string brief_name(const std::string& kernel) {
    return shortened(analysis::without_qualifiers(kernel), 80);
}

std::string fitting_name(const std::string& kernel, std::size_t width) {
    return kernel.size() <= width ? kernel : analysis::without_qualifiers(kernel);
}

std::string usual_launch(const analysis::Activity& activity, const std::string& kernel) {
    const auto shapes = activity.shapes.find(valid_utf8(kernel));
    if (shapes == activity.shapes.end() || shapes->second.empty()) return "-";
    const analysis::LaunchShape& shape =
        std::ranges::max_element(shapes->second, {}, [](const auto& entry) {
            return entry.second.total_ns();
        })->first;
    const auto [x, y, z] = shape.workgroup;
    const std::uint64_t groups =
        analysis::workgroup_count({shape.grid[0], shape.grid[1], shape.grid[2]}, {x, y, z});
    if (groups == 0) return "-";
    if (x == 0) return with_separators(groups) + " items";
    return fmt::format("{} x {}", with_separators(groups), std::uint64_t{x} * y * z);
}

}  // namespace warpwave::exports
