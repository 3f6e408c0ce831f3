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
    double ns_per_tick = 1;
    std::uint64_t anchor_lifetime_ticks = 0;
};
extern TickRate tick_rate;

// Takes a millisecond. Call it before the first conversion.
void measure_tick_rate();

void renew_anchor();

// For ticks that this thread has just read. Good to about 10 ns.
inline std::uint64_t to_boottime_ns(std::uint64_t ticks) {
    if (ticks - this_thread.anchor.ticks >= tick_rate.anchor_lifetime_ticks) [[unlikely]] {
        if (tick_source == TickSource::boottime) return ticks;
        renew_anchor();
    }
    const auto since = static_cast<std::int64_t>(ticks - this_thread.anchor.ticks);
    return this_thread.anchor.ns +
           static_cast<std::int64_t>(static_cast<double>(since) * tick_rate.ns_per_tick);
}

}  // namespace warpwave::runtime
