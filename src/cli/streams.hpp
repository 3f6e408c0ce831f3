#pragma once

#include <cstdio>
#include <string_view>

#include "base/error.hpp"

namespace warpwave::cli {

// For what a command exists to print. Throws an Error if it cannot be written.
inline void print_output(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() ||
        std::fflush(stdout) != 0) {
        throw_errno("write to", "standard output");
    }
}

// For reports beside a profiled program, which has standard output to itself.
inline void print_report(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace warpwave::cli
