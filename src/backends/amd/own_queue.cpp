#include "backends/amd/own_queue.hpp"

#include <atomic>
#include <utility>

#include "backends/amd/signals.hpp"
#include "base/clock.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {

OwnQueue::OwnQueue(hsa_agent_t agent) {
    constexpr std::uint32_t packet_count = 64;
    check(HSA_CORE(hsa_signal_create)(0, 0, nullptr, &unfinished_), "create a signal");
    const hsa_status_t status =
        HSA_CORE(hsa_queue_create)(agent, packet_count, HSA_QUEUE_TYPE_SINGLE, nullptr, nullptr,
                                   UINT32_MAX, UINT32_MAX, &queue_);
    if (status != HSA_STATUS_SUCCESS) HSA_CORE(hsa_signal_destroy)(unfinished_);
    check(status, "create a queue");
    HSA_AMD(hsa_amd_profiling_set_profiler_enabled)(queue_, 1);
}

OwnQueue::~OwnQueue() {
    HSA_CORE(hsa_queue_destroy)(queue_);
    HSA_CORE(hsa_signal_destroy)(unfinished_);
}

void OwnQueue::submit(std::span<const Packet> packets) {
    std::uint64_t index = HSA_CORE(hsa_queue_load_write_index_relaxed)(queue_);
    const std::uint64_t end = index + packets.size();
    if (end - HSA_CORE(hsa_queue_load_read_index_scacquire)(queue_) > queue_->size) {
        throw Error("the GPU has stopped taking our commands");
    }
    for (Packet packet : packets) {
        Packet& place = static_cast<Packet*>(queue_->base_address)[index++ % queue_->size];
        const std::uint16_t header = std::exchange(packet.header, HSA_PACKET_TYPE_INVALID);
        place = packet;
        std::atomic_ref(place.header).store(header, std::memory_order_release);
    }
    HSA_CORE(hsa_queue_store_write_index_screlease)(queue_, end);
    HSA_CORE(hsa_signal_store_screlease)
    (queue_->doorbell_signal, static_cast<hsa_signal_value_t>(end - 1));
}

void OwnQueue::run(Packet packet) {
    packet = with_system_fences(packet);
    packet.completion_signal = unfinished_;
    HSA_CORE(hsa_signal_add_relaxed)(unfinished_, 1);
    submit({&packet, 1});
    const bool has_finished = runtime::wait_until([this] {
        return HSA_CORE(hsa_signal_wait_scacquire)(unfinished_, HSA_SIGNAL_CONDITION_LT, 1,
                                                   to_system_ticks(10 * ns_per_ms),
                                                   HSA_WAIT_STATE_BLOCKED) < 1;
    });
    if (!has_finished) throw Error("the GPU did not answer within the stall limit");
}

}  // namespace warpwave::amd
