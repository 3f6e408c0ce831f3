#include "backends/amd/dispatch.hpp"

#include "backends/amd/code_objects.hpp"
#include "base/clock.hpp"

namespace warpwave::amd {
namespace {

using runtime::Submission;

constexpr std::uint16_t barrier_bit = 1 << HSA_PACKET_HEADER_BARRIER;

runtime::Description describe(const Packet& packet, const Destination& destination,
                              StreamId stream) {
    const KernelIds ids = kernel_at(packet.kernel_object);
    const records::KernelDispatch dispatch{
        .work = {.queue = destination.queue, .stream = stream},
        .kernel = ids.kernel,
        .agent = destination.agent,
        .grid = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
        .workgroup = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
        .shared_bytes = packet.group_segment_size,
        .private_bytes = packet.private_segment_size};
    return {dispatch, ids.symbol, destination.queue};
}

// The device completes the program's signal itself, so that the program never waits for us. The
// kernel's own release fence has been done by then.
Packet barrier_completing(hsa_signal_t signal) {
    return {.header = HSA_PACKET_TYPE_BARRIER_AND | barrier_bit, .completion_signal = signal};
}

}  // namespace

Dispatch::Dispatch(Submission& submission, const runtime::Description& what, const Packet& packet)
    : signal_(PooledSignal::Use::dispatch, packet.completion_signal),
      submission_(std::move(submission)),
      what_(what),
      is_ordered_((packet.header & barrier_bit) != 0) {}

std::optional<Dispatch> Dispatch::enter(const Packet& packet, const Destination& destination,
                                        Origin origin, std::vector<Packet>& packets,
                                        std::unique_ptr<runtime::Enqueuing>& enqueuing) {
    std::optional<runtime::Description> what;
    const auto describe_once = [&] {
        if (!what) what = describe(packet, destination, origin.stream);
        return *what;
    };
    Submission submission =
        origin.provenance ? Submission(std::move(*origin.provenance), describe_once, enqueuing)
                          : Submission(Submission::Work::kernel, describe_once, enqueuing);
    if (!submission.is_wanted()) return std::nullopt;
    try {
        Dispatch dispatch(submission, describe_once(), packet);
        packets.emplace_back(packet).completion_signal = dispatch.signal_.handle();
        if (packet.completion_signal.handle != 0) {
            packets.push_back(barrier_completing(packet.completion_signal));
        }
        return dispatch;
    } catch (const std::exception&) {
        submission.close_as_lost(records::LossCause::dropped_by_runtime);
        throw;
    }
}

void Dispatch::exit(const Destination& destination) {
    signal_.read_times(destination.hsa_agent, std::get<records::KernelDispatch>(what_.event).work);
    submission_.deliver(what_, boottime_ns());
}

void Dispatch::abandon() {
    submission_.close_as_lost(records::LossCause::unfinished);
    signal_.abandon();
}

}  // namespace warpwave::amd
