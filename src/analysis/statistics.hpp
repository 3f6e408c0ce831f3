#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace warpwave::analysis {

// Running statistics of durations, in constant memory.
class Statistics {
  public:
    void add(std::uint64_t duration_ns) {
        // Welford's method: sums of squares would cancel when durations are long and alike.
        const auto duration = static_cast<double>(duration_ns);
        const double from_old_mean = duration - mean_ns_;
        mean_ns_ += from_old_mean / static_cast<double>(++timed_count_);
        squared_deviations_ += from_old_mean * (duration - mean_ns_);
        total_ns_ += duration_ns;
        min_ns_ = std::min(min_ns_, duration_ns);
        max_ns_ = std::max(max_ns_, duration_ns);
    }

    // For work that ran but has no duration of its own. It is in count() and nothing else.
    void add_untimed() { ++untimed_count_; }

    void merge(const Statistics& other) {
        untimed_count_ += other.untimed_count_;
        if (other.timed_count_ == 0) return;
        const double distance = other.mean_ns_ - mean_ns_;
        const double others_share = static_cast<double>(other.timed_count_) /
                                    static_cast<double>(timed_count_ + other.timed_count_);
        squared_deviations_ += other.squared_deviations_ + distance * distance * others_share *
                                                               static_cast<double>(timed_count_);
        mean_ns_ += distance * others_share;
        timed_count_ += other.timed_count_;
        total_ns_ += other.total_ns_;
        min_ns_ = std::min(min_ns_, other.min_ns_);
        max_ns_ = std::max(max_ns_, other.max_ns_);
    }

    std::uint64_t count() const { return timed_count_ + untimed_count_; }
    std::uint64_t timed_count() const { return timed_count_; }
    bool is_timed() const { return timed_count_ > 0; }
    std::uint64_t total_ns() const { return total_ns_; }
    std::uint64_t min_ns() const { return is_timed() ? min_ns_ : 0; }
    std::uint64_t max_ns() const { return max_ns_; }

    double mean_ns() const {
        return is_timed() ? static_cast<double>(total_ns_) / static_cast<double>(timed_count_) : 0;
    }

    // Of a sample: it divides by n - 1.
    double variance() const {
        return timed_count_ < 2 ? 0 : squared_deviations_ / static_cast<double>(timed_count_ - 1);
    }
    double deviation_ns() const { return std::sqrt(variance()); }

    double sum_of_squares() const {
        return squared_deviations_ + mean_ns() * static_cast<double>(total_ns_);
    }

    double percent_of(const Statistics& whole) const {
        if (whole.total_ns_ == 0) return 0;
        return 100 * static_cast<double>(total_ns_) / static_cast<double>(whole.total_ns_);
    }

  private:
    std::uint64_t timed_count_ = 0;
    std::uint64_t untimed_count_ = 0;
    std::uint64_t total_ns_ = 0;
    std::uint64_t min_ns_ = ~std::uint64_t{0};
    std::uint64_t max_ns_ = 0;
    double mean_ns_ = 0;
    double squared_deviations_ = 0;
};

}  // namespace warpwave::analysis
