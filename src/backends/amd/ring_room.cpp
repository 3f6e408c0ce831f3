#include "backends/amd/ring_room.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/process.hpp"
#include "base/thread.hpp"

namespace warpwave::amd {
namespace {

// Without a limit, as the kernels ahead may take any time. But they may also be waiting for this
// very thread, and then the user should learn why nothing moves.
void wait_until_done(const PooledSignal& signal) {
    constexpr std::uint64_t pause_ns = 20'000;
    const NoCancellation no_cancellation;
    static std::atomic<bool> has_explained{false};
    const std::uint64_t explain_at_ns = boottime_ns() + 10'000 * ns_per_ms;
    while (!signal.is_done()) {
        sleep_ns(pause_ns);
        if (boottime_ns() < explain_at_ns || has_explained.exchange(true)) continue;
        print_message(
            "a launch has waited 10 s for room in its queue, which ROCr 5 cannot fill to the end "
            "while kernels are traced");
    }
}

}  // namespace

void RingRoom::wait_for(std::vector<Packet>& packets) {
    // One for the marker, one that ROCr keeps, and two as the device frees a place a little late.
    constexpr std::uint64_t spare_places = 4;
    written_ += packets.size();
    while (!markers_.empty()) {
        const Marker& oldest = markers_.front();
        if (written_ - passed_ + spare_places > size_) wait_until_done(oldest.signal);
        if (!oldest.signal.is_done()) break;
        passed_ = oldest.position;
        markers_.pop_front();
    }
    if (written_ - marked_ < std::max<std::uint64_t>(size_ / 32, 8)) return;
    markers_.push_back({PooledSignal(PooledSignal::Use::polled, {}), written_});
    packets.push_back(marker_packet(markers_.back().signal.handle()));
    marked_ = ++written_;
}

}  // namespace warpwave::amd
