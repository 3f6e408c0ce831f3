#include "backends/amd/dispatch.hpp"

#include "backends/amd/code_objects.hpp"
#include "base/clock.hpp"

namespace warpwave::amd {
namespace {

using runtime::Submission;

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

// Where it can, a barrier behind the kernel completes the program's signal, so that the program
// does not wait for us. But that would keep kernels that may overlap from doing so.
bool needs_forwarding(const Packet& packet) {
    return packet.completion_signal.handle != 0 && !is_ordered(packet);
}

}  // namespace

Dispatch::Dispatch(Submission& submission, const runtime::Description& what, const Packet& packet)
    : signal_(needs_forwarding(packet) ? PooledSignal::Use::awaited : PooledSignal::Use::polled,
              packet.completion_signal),
      submission_(std::move(submission)),
      what_(what),
      is_ordered_(amd::is_ordered(packet)) {}

std::optional<Dispatch> Dispatch::enter(const Packet& packet, const Destination& destination,
                                        Origin origin, std::vector<Packet>& packets) {
    std::unique_ptr<runtime::Enqueuing> enqueuing;  // ends before the kernel can complete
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
        if (packet.completion_signal.handle != 0 && !needs_forwarding(packet)) {
            packets.push_back(barrier_packet(packet.completion_signal));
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
    submission_.close();
    signal_.forward();
}

void Dispatch::abandon() {
    submission_.close_as_lost(records::LossCause::unfinished);
    signal_.abandon();
}

}  // namespace warpwave::amd
