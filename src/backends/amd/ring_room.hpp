#pragma once

#include <deque>
#include <vector>

#include "backends/amd/packet.hpp"
#include "backends/amd/signals.hpp"

namespace warpwave::amd {

// ROCr 5's intercept queues abort, hang or reorder packets when the device's ring is full.
inline constinit std::atomic<bool> must_keep_rings_from_filling{false};

// Holds the program up a little before that, as a full queue would. The device's ring is hidden
// from us, so marker packets tell how far the device has come.
class RingRoom {
  public:
    explicit RingRoom(std::uint32_t packet_count) : size_(packet_count) {}

    // Returns when the packets fit. May append one.
    void wait_for(std::vector<Packet>& packets);

  private:
    struct Marker {
        PooledSignal signal;
        std::uint64_t position;
    };

    std::uint64_t size_;
    std::uint64_t written_ = 0;
    std::uint64_t marked_ = 0;
    std::uint64_t passed_ = 0;
    std::deque<Marker> markers_;
};

}  // namespace warpwave::amd
