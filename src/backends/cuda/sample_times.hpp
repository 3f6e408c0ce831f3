#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "services/catalogue/source.hpp"

namespace warpwave::cuda {

// Makes sense of the times of the samples from one start of PM sampling.
class SampleTimes {
  public:
    explicit SampleTimes(std::uint64_t interval_ns) : interval_ns_(interval_ns) {}

    // A sample without its reading. There is none for the first, which holds all that the device
    // did before the start.
    std::optional<counters::Sample> place(std::uint64_t start_ns, std::uint64_t end_ns) {
        if (first_end_ns_ == 0) {
            first_end_ns_ = last_end_ns_ = end_ns;
            return std::nullopt;
        }
        // After its image was full, CUPTI gives a few samples their values but an old time.
        if (end_ns <= last_end_ns_) end_ns = last_end_ns_ + interval_ns_;
        // It may also have dropped some, and does not say so.
        const bool follows_loss = end_ns - last_end_ns_ > interval_ns_ * 3 / 2;
        start_ns = follows_loss ? std::max(start_ns, last_end_ns_) : last_end_ns_;
        last_end_ns_ = end_ns;
        return counters::Sample{start_ns, end_ns, {}, follows_loss};
    }

    // From the start of the first sample that was given to the end of the last.
    std::uint64_t span_ns() const { return last_end_ns_ - first_end_ns_; }

  private:
    std::uint64_t interval_ns_;
    std::uint64_t first_end_ns_ = 0;
    std::uint64_t last_end_ns_ = 0;
};

}  // namespace warpwave::cuda
