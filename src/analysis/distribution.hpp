#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace warpwave::analysis {

// Durations, in buckets that are at most 1/64 as wide as their values. It takes memory only for the
// buckets that are used.
class Distribution {
  public:
    struct Bucket {
        std::uint32_t index = 0;
        std::uint64_t count = 0;
        double total_ns = 0;

        double mean_ns() const { return total_ns / static_cast<double>(count); }
    };

    void add(std::uint64_t duration_ns) {
        const int shift = std::max(static_cast<int>(std::bit_width(duration_ns)) - 7, 0);
        Bucket& bucket =
            bucket_at(static_cast<std::uint32_t>((shift << 6) + (duration_ns >> shift)));
        ++bucket.count;
        bucket.total_ns += static_cast<double>(duration_ns);
        ++count_;
    }

    void merge(const Distribution& other);

    std::uint64_t count() const { return count_; }
    double total_ns() const;

    // There must be a duration.
    double mean_ns() const { return total_ns() / static_cast<double>(count_); }
    double variance_of_mean() const;

    // The shortest first.
    const std::vector<Bucket>& buckets() const { return buckets_; }

    // The least duration that this share of them does not exceed, or 0 if there is none.
    double quantile_ns(double share) const;
    double median_ns() const { return quantile_ns(0.5); }
    double p99_ns() const { return quantile_ns(0.99); }

  private:
    Bucket& bucket_at(std::uint32_t index) {
        if (hints_.empty()) return find(index);
        Bucket& hinted = buckets_[hints_[index % hint_count]];
        return hinted.index == index ? hinted : find(index);
    }

    Bucket& find(std::uint32_t index);

    static constexpr std::size_t hint_count = 512;
    std::vector<Bucket> buckets_;
    std::vector<std::uint16_t>
        hints_;  // where buckets were last found, once there are many durations
    std::uint64_t count_ = 0;
};

}  // namespace warpwave::analysis
