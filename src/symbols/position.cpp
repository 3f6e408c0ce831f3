#include "symbols/position.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace warpwave::symbols {

bool is_runtime_header(std::string_view path) {
    constexpr auto marks = std::to_array<std::string_view>({
        "/usr/include/", "/include/c++/", "/lib/clang/", "/lib/gcc/",             // compilers
        "/pocl/include/", "/lib/kernel/",                                         // PoCL
        "/opt/rocm", "/include/hip/", "/ocml/src/", "/ockl/src/",                 // ROCm
        "/usr/local/cuda", "/opt/cuda/", "-linux/include/", "-packages/nvidia/",  // CUDA
    });
    return std::ranges::any_of(
        marks, [&](std::string_view mark) { return path.find(mark) != std::string_view::npos; });
}

Position users_position(const std::vector<Position>& positions) {
    const Position* outermost = nullptr;
    for (const Position& position : positions) {
        if (position.line == 0 || position.file.empty()) continue;
        if (!is_runtime_header(position.file)) return position;
        outermost = &position;
    }
    return outermost != nullptr ? *outermost : Position{};
}

}  // namespace warpwave::symbols
