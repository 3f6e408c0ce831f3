#pragma once

#include <sys/ioctl.h>

#include <cstdio>
#include <string_view>

#include "base/error.hpp"
#include "base/process.hpp"
#include "export/text.hpp"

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

// False, after its message, if the work throws an Error.
bool attempt(const auto& work) {
    try {
        work();
        return true;
    } catch (const Error& error) {
        print_message(error.what());
        return false;
    }
}

// That of a terminal. Other outputs have no limits.
inline exports::Screen screen_of(int descriptor) {
    winsize size{};
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return {};
    return {size.ws_col, size.ws_row};
}

}  // namespace warpwave::cli
