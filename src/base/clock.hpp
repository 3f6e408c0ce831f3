#pragma once

#include <cstdint>
#include <ctime>

namespace warpwave {

constexpr std::uint64_t ns_per_ms = 1'000'000;

// Every time in a trace is on this clock.
std::uint64_t boottime_ns();

// What API calls are stamped with. The collector converts ticks to boot time.
enum class TickSource : std::uint8_t { boottime, tsc };

// The TSC where it is invariant and the kernel trusts it, else boot time.
TickSource best_tick_source();

inline std::uint64_t read_ticks(TickSource source) {
#ifdef __x86_64__
    if (source == TickSource::tsc) [[likely]] {
        return __builtin_ia32_rdtsc();
    }
#endif
    return boottime_ns();
}

// Unlike read_ticks, it waits for the instructions before it.
inline std::uint64_t read_ticks_in_order(TickSource source) {
#ifdef __x86_64__
    __builtin_ia32_lfence();
#endif
    return read_ticks(source);
}

timespec to_timespec(std::uint64_t duration_ns);

void sleep_ns(std::uint64_t duration_ns);

}  // namespace warpwave
