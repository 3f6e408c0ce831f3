#include "collector/tick_converter.hpp"

#include <algorithm>

namespace warpwave::collector {

TickConverter::Reading TickConverter::read_clocks(TickSource source) {
    if (source == TickSource::boottime) {
        const std::uint64_t now_ns = boottime_ns();
        return {now_ns, now_ns};
    }
    // The quickest of a few tries is the one least likely to have been interrupted.
    Reading best{};
    std::uint64_t best_duration = ~std::uint64_t{0};
    for (int attempt = 0; attempt < 4; ++attempt) {
        const std::uint64_t before = read_ticks_in_order(source);
        const std::uint64_t now_ns = boottime_ns();
        const std::uint64_t after = read_ticks_in_order(source);
        if (after - before >= best_duration) continue;
        best_duration = after - before;
        best = {after, now_ns};
    }
    return best;
}

void TickConverter::add(Reading reading) {
    constexpr std::size_t max_readings = 8192;
    if (!readings_.empty() && reading.ticks == readings_.back().ticks) return;
    // The TSC can start again when the machine resumes from sleep.
    if (!readings_.empty() && reading.ticks < readings_.back().ticks) readings_.clear();
    if (readings_.size() == max_readings) {
        // Only the start of a very long call reaches back into the older half, so thin that out.
        for (std::size_t index = 0; index < max_readings / 4; ++index) {
            readings_[index] = readings_[2 * index];
        }
        readings_.erase(readings_.begin() + max_readings / 4, readings_.begin() + max_readings / 2);
    }
    readings_.push_back(reading);
}

TickConverter::Segment TickConverter::segment_for(std::uint64_t ticks) const {
    if (readings_.size() < 2) return {readings_.at(0)};
    const auto end = std::upper_bound(
        readings_.begin() + 1, readings_.end() - 1, ticks,
        [](std::uint64_t wanted, const Reading& reading) { return wanted < reading.ticks; });
    const Reading& start = *(end - 1);
    const std::uint64_t length_ticks = end->ticks - start.ticks;
    const __int128 length_ns = end->ns - start.ns;
    constexpr std::uint64_t most_held_ticks = std::uint64_t{1} << Segment::fraction_bits;
    return {start, std::min(length_ticks, most_held_ticks),
            static_cast<std::int64_t>((length_ns << Segment::fraction_bits) / length_ticks)};
}

}  // namespace warpwave::collector
