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

    std::uint64_t to_ns(std::uint64_t ticks) {
        if (ticks - segment_start_.ticks >= segment_ticks_) [[unlikely]] {
            select_segment(ticks);
        }
        const auto elapsed = static_cast<std::int64_t>(ticks - segment_start_.ticks);
        return segment_start_.ns +
               static_cast<std::int64_t>(static_cast<double>(elapsed) * ns_per_tick_);
    }

  private:
    void select_segment(std::uint64_t ticks);

    std::vector<Reading> readings_;
    Reading segment_start_{};
    std::uint64_t segment_ticks_ = 0;
    double ns_per_tick_ = 1;
};

}  // namespace warpwave::collector
