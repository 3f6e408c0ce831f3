#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/file.hpp"

namespace warpwave::collector {

// Drops our copies of the files that were meant for the program, so that when it closes a pipe, the
// other end sees that. Only standard error is kept. All files of our own are closed on exec, which
// is how the inherited ones are told from them.
inline void let_go_of_inherited_files() {
    const File nothing(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null");
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
        const int descriptor = std::stoi(entry.path().filename());
        if (descriptor == STDERR_FILENO || fcntl(descriptor, F_GETFD) != 0) continue;
        dup3(nothing.descriptor(), descriptor, O_CLOEXEC);
    }
}

// For a forked child, in which our locks and the program's pipes must not stay open. The standard
// streams are kept too.
inline void close_all_but(const std::vector<int>& kept) {
    std::vector<int> descriptors;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
        descriptors.push_back(std::stoi(entry.path().filename()));
    }
    for (const int descriptor : descriptors) {
        if (descriptor > STDERR_FILENO && std::ranges::count(kept, descriptor) == 0) {
            close(descriptor);
        }
    }
}

}  // namespace warpwave::collector
