#include "base/clock.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/file.hpp"

namespace warpwave {
namespace {

constexpr std::uint64_t ns_per_s = 1'000'000'000;

bool tsc_is_invariant() {
#ifdef __x86_64__
    constexpr unsigned power_management_leaf = 0x80000007;
    constexpr unsigned invariant_tsc_bit = 1U << 8;
    unsigned unused = 0;
    unsigned features = 0;
    return __get_cpuid(power_management_leaf, &unused, &unused, &unused, &features) != 0 &&
           (features & invariant_tsc_bit) != 0;
#else
    return false;
#endif
}

}  // namespace

std::uint64_t boottime_ns() {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * ns_per_s + now.tv_nsec;
}

TickSource best_tick_source() {
    // The kernel withdraws the TSC from its list when it finds the cores out of step.
    const std::string folder = "/sys/devices/system/clocksource/clocksource0/";
    const auto offered = read_small_file(folder + "available_clocksource").value_or("");
    const bool in_use = read_small_file(folder + "current_clocksource") == "tsc\n";
    const bool usable = in_use || (tsc_is_invariant() && offered.find("tsc ") != std::string::npos);
    return usable ? TickSource::tsc : TickSource::boottime;
}

timespec to_timespec(std::uint64_t duration_ns) {
    return {static_cast<time_t>(duration_ns / ns_per_s), static_cast<long>(duration_ns % ns_per_s)};
}

void sleep_ns(std::uint64_t duration_ns) {
    const timespec duration = to_timespec(duration_ns);
    nanosleep(&duration, nullptr);
}

}  // namespace warpwave
