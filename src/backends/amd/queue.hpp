#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <thread>

#include "backends/amd/dispatch.hpp"
#include "backends/amd/ring_room.hpp"

namespace warpwave::amd {

// An intercept queue: the program writes packets into a ring, and ROCr hands them to us on their
// way to the device. Usually that happens as their own thread rings the doorbell. But a thread that
// rings passes on the packets of all, and a full device leaves them to ROCr's own thread.
class Queue {
  public:
    Queue(const Destination& destination, const hsa_queue_t& handle);

    const Destination& destination() const { return track_.destination; }

    // Takes `count` places in the ring by calling `add`, and notes whose they are.
    std::uint64_t reserve(std::uint64_t count, const auto& add) {
        for (Claim claim = claim_for_this_thread();; std::this_thread::yield()) {
            const WorkLock lock(mutex_);
            if (should_wait_for_turn(claim)) continue;
            const std::uint64_t first = add();
            keep(std::move(claim), first, count);
            return first;
        }
    }

    // Runs tools' code. ROCr calls it for one thread at a time.
    void pass_on(std::span<const Packet> packets, std::uint64_t first_index,
                 later::PacketWriter* write) noexcept;

    void collect();
    void append_awaited_signals(std::vector<hsa_signal_t>& signals);
    bool has_dispatch_from_before(std::uint64_t time_ns);
    bool has_dispatch_in_flight();

    // What has not finished by now never will, and no more packets will come.
    void abandon();

  private:
    struct Claim {
        Dispatch::Origin origin;
        std::uint64_t first = 0;
        std::uint64_t end = 0;
    };

    Claim claim_for_this_thread() const noexcept;
    bool should_wait_for_turn(const Claim& claim) const;
    void keep(Claim claim, std::uint64_t first, std::uint64_t count) noexcept;
    Dispatch::Origin take_origin(std::uint64_t index);
    const char* obstacle_to_replay(const Dispatch::Origin& origin, bool is_alone) const;
    bool follow(const Packet& packet, std::uint64_t index, bool is_alone,
                std::unique_ptr<Launching>& launching);

    const Packet& packet_at(std::span<const Packet> packets, std::size_t offset) const;

    Track track_;
    const std::span<const Packet> ring_;
    const bool is_cooperative_;

    // Used only by pass_on().
    std::vector<Packet> outgoing_;
    std::optional<RingRoom> room_;

    std::mutex mutex_;
    std::deque<Claim> claims_;
    std::deque<Dispatch> in_flight_;
    std::size_t awaited_count_ = 0;
};

// Null if it is not intercepted.
std::shared_ptr<Queue> find_queue(const hsa_queue_t* handle);

std::vector<std::shared_ptr<Queue>> all_queues();

// HSA has shut down.
void abandon_queues();

void forget_queues_in_child();

}  // namespace warpwave::amd
