#include "backends/amd/program_waits.hpp"

#include <algorithm>
#include <bit>

namespace warpwave::amd {
namespace {

bool may_wait(const Packet& packet) {
    if (is_wait_for_value(packet)) return true;
    if (!is_barrier(packet)) return false;
    const auto barrier = std::bit_cast<hsa_barrier_and_packet_t>(packet);
    return std::ranges::any_of(barrier.dep_signal, [](hsa_signal_t signal) {
        return signal.handle != 0 && HSA_CORE(hsa_signal_load_relaxed)(signal) != 0;
    });
}

}  // namespace

void ProgramWaits::note(std::vector<Packet>& packets) {
    any_is_pending();  // lets go of the markers that have passed
    if (!may_wait(packets.back())) return;
    markers_.emplace_back(PooledSignal::Use::polled, hsa_signal_t{});
    packets.push_back(marker_packet(markers_.back().handle()));
}

bool ProgramWaits::any_is_pending() {
    while (!markers_.empty() && markers_.front().is_done()) markers_.pop_front();
    return !markers_.empty();
}

}  // namespace warpwave::amd
