#pragma once

#include <bit>

#include "backends/amd/hsa.hpp"

namespace warpwave::amd {

// Every kind of packet has this size, header and place for its completion signal.
using Packet = hsa_kernel_dispatch_packet_t;

constexpr std::uint16_t barrier_bit = 1 << HSA_PACKET_HEADER_BARRIER;

inline bool is_dispatch(const Packet& packet) {
    return (packet.header & 0xff) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
}

// AMD's own packet for dispatches with clusters, from after ROCm 7.0.
inline bool is_extended_dispatch(const Packet& packet) {
    constexpr std::uint16_t format = 3;
    return (packet.header & 0xff) == HSA_PACKET_TYPE_VENDOR_SPECIFIC &&
           (packet.setup & 0xff) == format;
}

inline bool is_barrier(const Packet& packet) {
    const unsigned type = packet.header & 0xff;
    return type == HSA_PACKET_TYPE_BARRIER_AND || type == HSA_PACKET_TYPE_BARRIER_OR;
}

// AMD's barrier that waits until a signal's value meets a condition.
inline bool is_wait_for_value(const Packet& packet) {
    constexpr std::uint16_t format = 2;
    return (packet.header & 0xff) == HSA_PACKET_TYPE_VENDOR_SPECIFIC &&
           (packet.setup & 0xff) == format;
}

// Whether it starts only when all before it in the queue have finished.
inline bool is_ordered(const Packet& packet) { return (packet.header & barrier_bit) != 0; }

// Completes the signal as soon as the device comes to it.
inline Packet marker_packet(hsa_signal_t signal) {
    return {.header = HSA_PACKET_TYPE_BARRIER_AND, .completion_signal = signal};
}

// Completes the signal when all packets before it have finished.
inline Packet barrier_packet(hsa_signal_t signal) {
    return {.header = HSA_PACKET_TYPE_BARRIER_AND | barrier_bit, .completion_signal = signal};
}

// Holds up all packets behind it until the signal is 0.
inline Packet waiting_packet(hsa_signal_t signal) {
    return std::bit_cast<Packet>(hsa_barrier_and_packet_t{
        .header = HSA_PACKET_TYPE_BARRIER_AND | barrier_bit, .dep_signal = {signal}});
}

// It sees what the host and other agents have written, and they see what it writes.
inline Packet with_system_fences(Packet packet) {
    constexpr auto both = [](unsigned scope) {
        return scope << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
               scope << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    };
    packet.header =
        static_cast<std::uint16_t>((packet.header & ~both(3)) | both(HSA_FENCE_SCOPE_SYSTEM));
    return packet;
}

}  // namespace warpwave::amd
