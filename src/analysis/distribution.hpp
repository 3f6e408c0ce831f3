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
        const auto index = static_cast<std::uint32_t>((shift << 6) + (duration_ns >> shift));
        add({index, 1, static_cast<double>(duration_ns)});
    }

    void merge(const Distribution& other) {
        for (const Bucket& bucket : other.buckets_) add(bucket);
    }

    std::uint64_t count() const { return count_; }

    double total_ns() const {
        double total_ns = 0;
        for (const Bucket& bucket : buckets_) total_ns += bucket.total_ns;
        return total_ns;
    }

    // The shortest first.
    const std::vector<Bucket>& buckets() const { return buckets_; }

    // The least duration that this share of them does not exceed, or 0 if there is none.
    double quantile_ns(double share) const {
        std::uint64_t so_far = 0;
        for (const Bucket& bucket : buckets_) {
            so_far += bucket.count;
            if (static_cast<double>(so_far) >= share * static_cast<double>(count_)) {
                return bucket.mean_ns();
            }
        }
        return 0;
    }

    double median_ns() const { return quantile_ns(0.5); }
    double p99_ns() const { return quantile_ns(0.99); }

  private:
    void add(const Bucket& more) {
        // Durations are too random for a search with branches.
        std::size_t at = 0;
        for (std::size_t left = buckets_.size() + 1; left > 1; left -= left / 2) {
            at += buckets_[at + left / 2 - 1].index < more.index ? left / 2 : 0;
        }
        if (at == buckets_.size() || buckets_[at].index != more.index) {
            buckets_.insert(buckets_.begin() + static_cast<std::ptrdiff_t>(at), {more.index});
        }
        buckets_[at].count += more.count;
        buckets_[at].total_ns += more.total_ns;
        count_ += more.count;
    }

    std::vector<Bucket> buckets_;
    std::uint64_t count_ = 0;
};

}  // namespace warpwave::analysis
