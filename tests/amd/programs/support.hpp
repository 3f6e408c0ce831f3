#pragma once

#include <ctime>
#include <filesystem>
#include <string>

// The stand-in's body for the kernel `add`.
inline void add_on_host(int* values, int count, int amount) {
    for (int index = 0; index < count; ++index) values[index] += amount;
}

inline std::string code_object_path() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../kernels.hsaco";
}

inline long host_ns() {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}
