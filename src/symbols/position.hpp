#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpwave::symbols {

struct Position {
    std::string file;
    std::uint32_t line = 0;  // 0 if it is not known
};

bool is_runtime_header(std::string_view path);

// Of an instruction's own position and those of the calls that it was inlined at, innermost first:
// the first that is not in the headers of a runtime or a compiler, if there is one.
Position users_position(const std::vector<Position>& positions);

}  // namespace warpwave::symbols
