#include "backends/amd/queue.hpp"

#include <algorithm>

#include "backends/amd/launching.hpp"
#include "backends/amd/sampler.hpp"
#include "backends/amd/streams.hpp"
#include "base/clock.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {
namespace {

// The places that this thread reserved last, which it is filling now.
struct OwnClaim {
    const Queue* queue;
    std::uint64_t first;
};
constinit thread_local OwnClaim own_claim [[gnu::tls_model("initial-exec")]] = {};

constexpr const char* submitted_together = "they are submitted together with other packets";

}  // namespace

Queue::Queue(const Destination& destination, const hsa_queue_t& handle)
    : track_{destination},
      ring_(static_cast<const Packet*>(handle.base_address), handle.size),
      is_cooperative_(handle.type == HSA_QUEUE_TYPE_COOPERATIVE) {
    if (must_keep_rings_from_filling) room_.emplace(handle.size);
}

// With its leases, stopping a client waits for a kernel that is still in the ring.
Queue::Claim Queue::claim_for_this_thread() const noexcept {
    Claim claim;
    runtime::guarded([&] {
        claim.origin = {.provenance = runtime::Provenance::of_kernel_on_this_thread(),
                        .stream = current_stream()};
        if (sampling::Session::is_expected()) {
            claim.origin.is_sampled = is_sampling_wanted(destination().agent);
        }
        if (!counters::Client::any_exists()) return;
        claim.origin.clients = counters::Client::admit(destination().agent);
    });
    return claim;
}

// Tools expect to hear of a kernel on its own thread, so threads that share a queue take turns
// from reserving to ringing. That takes microseconds, unless the device is full.
bool Queue::should_wait_for_turn(const Claim& claim) const {
    constexpr std::uint64_t longest_turn_ns = 100 * ns_per_ms;
    if (claims_.size() != 1) return false;
    const auto& own = claim.origin.provenance;
    const auto& other = claims_.front().origin.provenance;
    return own && other && other->thread != own->thread && other->audience != nullptr &&
           other->audience->has_observers && boottime_ns() < other->submitted_ns + longest_turn_ns;
}

void Queue::keep(Claim claim, std::uint64_t first, std::uint64_t count) noexcept {
    if (count == 0) return;
    claim.first = first;
    claim.end = first + count;
    own_claim = {this, first};
    runtime::guarded([&] { claims_.push_back(std::move(claim)); });
}

// A program that reserves places in some other way has no claims.
Dispatch::Origin Queue::take_origin(std::uint64_t index) {
    const WorkLock lock(mutex_);
    while (!claims_.empty() && claims_.front().end <= index) claims_.pop_front();
    if (claims_.empty() || claims_.front().first > index) return {.stream = current_stream()};
    const Claim& claim = claims_.front();
    Dispatch::Origin origin{.stream = claim.origin.stream};
    const bool is_own = own_claim.queue == this && own_claim.first == claim.first;
    if (!is_own) origin = claim.origin;
    if (claim.end > claim.first + 1) origin.obstacle_to_replay = submitted_together;
    if (claim.end == index + 1) claims_.pop_front();
    return origin;
}

const char* Queue::obstacle_to_replay(const Dispatch::Origin& origin, bool is_alone) const {
    if (is_launching_graph()) return "they are part of a graph";
    if (is_cooperative_) return "they are cooperative";
    if (!is_alone) return submitted_together;
    if (origin.provenance) return "they reach the device from another thread than their own";
    return origin.obstacle_to_replay;
}

// False if the packet should go on as it is.
bool Queue::follow(const Packet& packet, std::uint64_t index, bool is_alone,
                   std::unique_ptr<Launching>& launching) {
    Dispatch::Origin origin = take_origin(index);
    if (is_ordered(packet)) ++track_.barrier_count;
    if (is_extended_dispatch(packet)) {
        runtime::report_loss(runtime::Topic::kernels, {records::EventKind::kernel_dispatch,
                                                       records::LossCause::dropped_by_runtime, 1});
        runtime::warn(
            "kernels in extended dispatch packets are not traced: those are newer than this "
            "warpwave");
    }
    if (!is_dispatch(packet)) return false;
    origin.obstacle_to_replay = obstacle_to_replay(origin, is_alone);
    auto dispatch = Dispatch::enter(packet, track_, std::move(origin), outgoing_, launching);
    if (!dispatch) return false;
    const bool is_awaited = dispatch->signal().is_awaited();
    {
        const WorkLock lock(mutex_);
        in_flight_.push_back(std::move(*dispatch));
        if (is_awaited) ++awaited_count_;
    }
    if (is_awaited) wake_completion_thread();
    return true;
}

// Some versions of ROCr hand over a part of the ring as if it never wrapped around.
const Packet& Queue::packet_at(std::span<const Packet> packets, std::size_t offset) const {
    const std::uintptr_t first = (reinterpret_cast<std::uintptr_t>(packets.data()) -
                                  reinterpret_cast<std::uintptr_t>(ring_.data())) /
                                 sizeof(Packet);
    return first < ring_.size() ? ring_[(first + offset) % ring_.size()] : packets[offset];
}

// ROCr keeps the order of what a full device cannot take only if it is written in one go.
void Queue::pass_on(std::span<const Packet> packets, std::uint64_t first_index,
                    later::PacketWriter* write) noexcept {
    const std::size_t most_packets = Dispatch::most_packets * packets.size();
    outgoing_.clear();
    runtime::guarded([&] { outgoing_.reserve(most_packets); });
    if (outgoing_.capacity() < most_packets) return write(packets.data(), packets.size());
    // A replay would wait for the first of several kernels, which are written only with the last.
    const bool is_alone = packets.size() == 1;
    std::optional<counters::NoReplay> no_replay;
    if (!is_alone) no_replay.emplace();
    std::unique_ptr<Launching> launching;
    for (std::size_t offset = 0; offset < packets.size(); ++offset) {
        const Packet& packet = packet_at(packets, offset);
        const std::size_t before = outgoing_.size();
        bool is_followed = false;
        launching.reset();
        runtime::guarded(
            [&] { is_followed = follow(packet, first_index + offset, is_alone, launching); });
        if (is_followed) continue;
        outgoing_.resize(before);
        outgoing_.push_back(packet);
        forget_times_of(packet.completion_signal);
        if (counters::Client::any_exists())
            runtime::guarded([this] { track_.waits.note(outgoing_); });
    }
    if (room_) runtime::guarded([this] { room_->wait_for(outgoing_); });
    write(outgoing_.data(), outgoing_.size());
    if (launching != nullptr) launching->launch.finish();
    launching.reset();
    runtime::guarded([this] { collect(); });
}

void Queue::collect() {
    const WorkLock lock(mutex_);
    for (auto dispatch = in_flight_.begin(); dispatch != in_flight_.end();) {
        const bool is_behind_unfinished = dispatch != in_flight_.begin();
        if (is_behind_unfinished && dispatch->is_ordered()) break;
        if (dispatch->is_done()) {
            dispatch->exit(destination());
            if (dispatch->signal().is_awaited()) --awaited_count_;
            dispatch = in_flight_.erase(dispatch);
        } else {
            ++dispatch;
        }
    }
}

void Queue::append_awaited_signals(std::vector<hsa_signal_t>& signals) {
    const WorkLock lock(mutex_);
    constexpr std::size_t most_signals = 64;  // the next poll sees to any that overtakes these
    const std::size_t end = signals.size() + std::min(awaited_count_, most_signals);
    for (auto dispatch = in_flight_.begin(); signals.size() < end; ++dispatch) {
        if (dispatch->signal().is_awaited()) signals.push_back(dispatch->signal().handle());
    }
}

bool Queue::has_dispatch_from_before(std::uint64_t time_ns) {
    const WorkLock lock(mutex_);
    if (!in_flight_.empty() && in_flight_.front().submitted_ns() < time_ns) return true;
    // These are still in the ring, behind a full device.
    return std::ranges::any_of(claims_, [=](const Claim& claim) {
        const auto& provenance = claim.origin.provenance;
        return provenance && provenance->audience != nullptr && provenance->submitted_ns < time_ns;
    });
}

bool Queue::has_dispatch_in_flight() {
    const WorkLock lock(mutex_);
    return !in_flight_.empty();
}

void Queue::abandon() {
    track_.held_runs.abandon();
    track_.waits.clear();
    collect();
    const WorkLock lock(mutex_);
    for (Dispatch& dispatch : in_flight_) dispatch.abandon();
    in_flight_.clear();
    awaited_count_ = 0;
    claims_.clear();
    room_.reset();
}

}  // namespace warpwave::amd
