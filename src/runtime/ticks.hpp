#pragma once

#include <cstdint>

#include "base/clock.hpp"
#include "runtime/thread_state.hpp"

// Tools need times in the process itself, where reading the clock would cost twice as much as
// reading ticks. So each thread converts from a recent reading of both.
namespace warpwave::runtime {

// Set once, before the first call.
extern TickSource tick_source;

struct TickRate {
    static constexpr int fraction_bits = 32;

    std::uint64_t ns_per_tick = 0;  // in fixed point
    std::uint64_t anchor_lifetime_ticks = 0;
};
extern TickRate tick_rate;

// Takes a millisecond. Call it before the first conversion.
void measure_tick_rate();

// Reads both clocks anew.
std::uint64_t convert_with_new_anchor(std::uint64_t ticks);

// For ticks that this thread has just read. Good to about 10 ns.
inline std::uint64_t to_boottime_ns(std::uint64_t ticks) {
    const std::uint64_t since = ticks - this_thread.anchor.ticks;
    if (since >= tick_rate.anchor_lifetime_ticks) [[unlikely]] {
        return convert_with_new_anchor(ticks);
    }
    return this_thread.anchor.ns + (since * tick_rate.ns_per_tick >> TickRate::fraction_bits);
}

}  // namespace warpwave::runtime
