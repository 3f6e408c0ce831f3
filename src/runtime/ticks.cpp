#include "runtime/ticks.hpp"

namespace warpwave::runtime {

constinit TickSource tick_source = TickSource::boottime;
constinit TickRate tick_rate;

namespace {

// The narrowest of a few brackets, because the thread may be interrupted in any one of them.
Anchor read_anchor(int attempts) {
    Anchor best{};
    std::uint64_t narrowest = ~std::uint64_t{0};
    for (; attempts > 0; --attempts) {
        const std::uint64_t before = read_ticks_in_order(tick_source);
        const std::uint64_t ns = boottime_ns();
        const std::uint64_t width = read_ticks_in_order(tick_source) - before;
        if (width >= narrowest) continue;
        narrowest = width;
        best = {before + width / 2, ns};
    }
    return best;
}

}  // namespace

void measure_tick_rate() {
    constexpr double anchor_lifetime_ns = 100'000;
    if (tick_source == TickSource::boottime || tick_rate.anchor_lifetime_ticks != 0) return;
    const Anchor first = read_anchor(16);
    while (boottime_ns() < first.ns + ns_per_ms) sleep_ns(ns_per_ms);
    const Anchor last = read_anchor(16);
    const double ns_per_tick =
        static_cast<double>(last.ns - first.ns) / static_cast<double>(last.ticks - first.ticks);
    tick_rate = {static_cast<std::uint64_t>(ns_per_tick * (1ULL << TickRate::fraction_bits)),
                 static_cast<std::uint64_t>(anchor_lifetime_ns / ns_per_tick)};
}

std::uint64_t convert_with_new_anchor(std::uint64_t ticks) {
    if (tick_source == TickSource::boottime) return ticks;
    const Anchor anchor = this_thread.anchor = read_anchor(3);
    const __int128_t ago = static_cast<std::int64_t>(anchor.ticks - ticks);
    return anchor.ns -
           static_cast<std::uint64_t>(ago * tick_rate.ns_per_tick >> TickRate::fraction_bits);
}

}  // namespace warpwave::runtime
