#pragma once

#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace stand_in {

// Where a GPU would fault or hang.
[[noreturn]] inline void fault(const char* what, uint64_t value) {
    std::fprintf(stderr, "kfd_stand_in: %s %#" PRIx64 "\n", what, value);
    std::abort();
}

inline uint64_t host_time_ns() {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

constexpr uint64_t gpu_tick_ns = 10;

// The rate and the origin differ from the host's, so that a time left unconverted shows.
inline uint64_t gpu_ticks(uint64_t host_ns = host_time_ns()) {
    return host_ns / gpu_tick_ns + 500'000'000'000;
}

// For memory that the runtimes use at the same time.
template <class T>
T load(const volatile T& place) {
    return __atomic_load_n(&place, __ATOMIC_ACQUIRE);
}

template <class T>
void store(volatile T& place, T value) {
    __atomic_store_n(&place, value, __ATOMIC_RELEASE);
}

}  // namespace stand_in
