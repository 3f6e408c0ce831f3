#pragma once

#include "base/folders.hpp"

namespace warpwave::trace {

// Whether the command could have made it for the files of one pass.
inline bool is_pass_folder(std::string_view name) {
    return is_numbered(name, "pass_") || is_numbered(name, "pmc_");
}

}  // namespace warpwave::trace
