#pragma once

#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "programs/scenario.hpp"

inline bool has_perf() {
    perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE, .size = sizeof attributes};
    attributes.exclude_kernel = 1;
    return close(static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0))) == 0;
}

// As containers do. It holds for the calling thread, and for all that it starts.
inline void forbid_perf() {
    std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_perf_event_open, 0, 1),
                                      BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
                                      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)}};
    const sock_fprog filter{steps.size(), steps.data()};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

inline size_t perf_descriptors() {
    return std::ranges::count_if(
        std::filesystem::directory_iterator("/proc/self/fd"), [](const auto& entry) {
            std::error_code gone;
            return std::filesystem::read_symlink(entry, gone) == "anon_inode:[perf_event]";
        });
}
