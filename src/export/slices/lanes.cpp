#include "export/slices/lanes.hpp"

namespace warpwave::exports::slices {

std::optional<Lanes::Open> Lanes::take_ended(std::uint64_t time) {
    if (open_.empty() || open_.top().end > time) return std::nullopt;
    const Open ended = open_.top();
    open_.pop();
    ends_[ended.lane].pop_back();
    if (ended.lane != 0 && ended.depth == 0) idle_.push(ended.lane);
    return ended;
}

std::uint32_t Lanes::place(std::uint64_t end, std::uint64_t tag) {
    const std::uint32_t lane = choose_lane(end);
    open_.push({end, tag, lane, static_cast<std::uint32_t>(ends_[lane].size())});
    ends_[lane].push_back(end);
    return lane;
}

// Tries only two of the busy lanes, so that thousands of them cost no time.
std::uint32_t Lanes::choose_lane(std::uint64_t end) {
    if (ends_[0].empty()) return 0;
    if (nesting_ == Nesting::always || ends_.size() - idle_.size() >= crowd) {
        for (const std::uint32_t lane : {0U, latest_extra_}) {
            const std::vector<std::uint64_t>& ends = ends_[lane];
            if (!ends.empty() && ends.size() < max_depth && end <= ends.back()) return lane;
        }
    }
    if (idle_.empty()) {
        latest_extra_ = static_cast<std::uint32_t>(ends_.size());
        ends_.emplace_back();
    } else {
        latest_extra_ = idle_.top();
        idle_.pop();
    }
    return latest_extra_;
}

}  // namespace warpwave::exports::slices
