#include "analysis/distribution.hpp"

namespace warpwave::analysis {

Distribution::Bucket& Distribution::find(std::uint32_t index) {
    auto place = std::ranges::lower_bound(buckets_, index, {}, &Bucket::index);
    if (place == buckets_.end() || place->index != index) place = buckets_.insert(place, {index});
    if (count_ >= hint_count) {
        hints_.resize(hint_count);
        hints_[index % hint_count] = static_cast<std::uint16_t>(place - buckets_.begin());
    }
    return *place;
}

void Distribution::merge(const Distribution& other) {
    for (const Bucket& more : other.buckets_) {
        Bucket& bucket = bucket_at(more.index);
        bucket.count += more.count;
        bucket.total_ns += more.total_ns;
    }
    count_ += other.count_;
}

double Distribution::total_ns() const {
    double total_ns = 0;
    for (const Bucket& bucket : buckets_) total_ns += bucket.total_ns;
    return total_ns;
}

double Distribution::variance_of_mean() const {
    const double overall_ns = mean_ns();
    double squares = 0;
    for (const Bucket& bucket : buckets_) {
        const double deviation_ns = bucket.mean_ns() - overall_ns;
        squares += static_cast<double>(bucket.count) * deviation_ns * deviation_ns;
    }
    const auto count = static_cast<double>(count_);
    return squares / std::max(count - 1, 1.0) / count;
}

double Distribution::quantile_ns(double share) const {
    std::uint64_t so_far = 0;
    for (const Bucket& bucket : buckets_) {
        so_far += bucket.count;
        if (static_cast<double>(so_far) >= share * static_cast<double>(count_))
            return bucket.mean_ns();
    }
    return 0;
}

}  // namespace warpwave::analysis
