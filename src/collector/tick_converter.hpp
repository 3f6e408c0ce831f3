#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/clock.hpp"

namespace warpwave::collector {

// Converts ticks to boot time by interpolating between readings of both clocks, so that it follows
// the kernel's rate corrections however long the run.
class TickConverter {
  public:
    struct Reading {
        std::uint64_t ticks;
        std::uint64_t ns;
    };

    // Reads the ticks last, so that converted times err early (by some 20 ns). A kernel's start,
    // which is stamped in boot time, then never seems to precede its launch call's.
    static Reading read_clocks(TickSource source);

    // There must be a reading before and after the ticks to be converted.
    void add(Reading reading);

    // The straight line between two readings.
    struct Segment {
        static constexpr int fraction_bits = 48;

        Reading start{};
        std::uint64_t length_ticks = 0;
        std::int64_t ns_per_tick = std::int64_t{1} << fraction_bits;

        bool holds(std::uint64_t ticks) const { return ticks - start.ticks < length_ticks; }

        // The same as to_ns for ticks that it holds, in one unsigned multiplication.
        std::uint64_t held_to_ns(std::uint64_t ticks) const {
            const unsigned __int128 elapsed = (ticks - start.ticks) << (64 - fraction_bits);
            return start.ns + static_cast<std::uint64_t>(
                                  elapsed * static_cast<std::uint64_t>(ns_per_tick) >> 64);
        }

        std::uint64_t to_ns(std::uint64_t ticks) const {
            const __int128 elapsed = static_cast<std::int64_t>(ticks - start.ticks);
            return start.ns + static_cast<std::int64_t>(elapsed * ns_per_tick >> fraction_bits);
        }
    };

    // The segment that holds `ticks`, or else the nearest.
    Segment segment_for(std::uint64_t ticks) const;

  private:
    std::vector<Reading> readings_;
};

}  // namespace warpwave::collector
