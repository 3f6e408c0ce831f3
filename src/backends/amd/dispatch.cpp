#include "backends/amd/dispatch.hpp"

#include <algorithm>

#include "backends/amd/code_objects.hpp"
#include "backends/amd/launching.hpp"
#include "backends/amd/sampler.hpp"
#include "base/clock.hpp"
#include "runtime/runtime.hpp"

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
PooledSignal::Use use_of_signal(const Packet& packet, bool is_ordered) {
    const bool needs_forwarding = packet.completion_signal.handle != 0 && !is_ordered;
    return needs_forwarding ? PooledSignal::Use::awaited : PooledSignal::Use::polled;
}

}  // namespace

Dispatch::Dispatch(Submission& submission, const runtime::Description& what, const Packet& packet,
                   bool is_held)
    : is_ordered_(is_held || amd::is_ordered(packet)),
      signal_(use_of_signal(packet, is_ordered_), packet.completion_signal),
      submission_(std::move(submission)),
      what_(what) {
    submission_.name_kernel(std::get<records::KernelDispatch>(what.event).kernel);
}

std::optional<Dispatch> Dispatch::enter(const Packet& packet, Track& track, Origin origin,
                                        std::vector<Packet>& packets,
                                        std::unique_ptr<Launching>& launching) {
    std::unique_ptr<runtime::Enqueuing> enqueuing;  // ends before the kernel can complete
    std::optional<runtime::Description> what;
    const auto describe_once = [&] {
        if (!what) what = describe(packet, track.destination, origin.stream);
        return *what;
    };
    Submission submission =
        origin.provenance ? Submission(std::move(*origin.provenance), describe_once, enqueuing)
                          : Submission(Submission::Work::kernel, describe_once, enqueuing);
    if (!submission.is_wanted()) return std::nullopt;
    const std::optional<bool> is_sampled = origin.is_sampled;
    try {
        if (counters::Client::any_exists()) {
            if (counters::Client::may_replay()) note_kernel_arguments(packet.kernarg_address);
            launching = std::make_unique<Launching>(submission, packet, track, std::move(origin));
        }
        const bool is_held = launching != nullptr && launching->is_held();
        Dispatch dispatch(submission, describe_once(), packet, is_held);
        Packet kernel = packet;
        kernel.completion_signal = dispatch.signal_.handle();
        if (is_held) {
            dispatch.append_held(kernel, track, *launching, packets);
        } else {
            packets.push_back(kernel);
        }
        if (sampling::Session::is_expected()) {
            runtime::guarded([&] { dispatch.mark_for_sampling(track, is_sampled, packets); });
        }
        if (packet.completion_signal.handle != 0 && !dispatch.signal_.is_awaited()) {
            packets.push_back(barrier_packet(packet.completion_signal));
        }
        return dispatch;
    } catch (const std::exception&) {
        launching.reset();
        submission.close_as_lost(records::LossCause::dropped_by_runtime);
        throw;
    }
}

void Dispatch::append_held(const Packet& kernel, Track& track, Launching& launching,
                           std::vector<Packet>& packets) {
    const std::shared_ptr<counters::Job>& job = launching.launch.job();
    if (!launching.launch.is_replayed()) {
        held_run_ = track.held_runs.append(kernel, job, nullptr, packets);
        return;
    }
    replay_barrier_ = std::make_unique<ReplayBarrier>();
    launching.replayer.run_first(kernel, job, replay_barrier_->gate.handle(), packets);
    packets.push_back(with_system_fences(waiting_packet(replay_barrier_->gate.handle())));
    packets.back().completion_signal = replay_barrier_->passed.handle();
}

// Its kernel is the last among the packets.
void Dispatch::mark_for_sampling(const Track& track, std::optional<bool> is_sampled,
                                 std::vector<Packet>& packets) {
    const auto& [hsa_agent, agent, queue] = track.destination;
    const auto kernel = follow_for_sampling(hsa_agent, agent, submission_,
                                            is_sampled ? *is_sampled : is_sampling_wanted(agent));
    if (!kernel) return;
    sampled_run_ = kernel->run;
    sampled_run_->queue = queue;
    sampled_run_->barrier_count = track.barrier_count;
    packets.insert(std::find_if(packets.rbegin(), packets.rend(), is_dispatch).base(),
                   kernel->marker);
}

bool Dispatch::is_done() const {
    if (replay_barrier_ != nullptr) return replay_barrier_->passed.is_done();
    return signal_.is_done() && held_run_.expired();
}

void Dispatch::exit(const Destination& destination) {
    records::DeviceWork& work = std::get<records::KernelDispatch>(what_.event).work;
    signal_.read_times(destination.hsa_agent, work);
    const std::uint64_t now_ns = boottime_ns();
    submission_.deliver(what_, now_ns);
    if (sampled_run_ != nullptr) sampled_run_->finish(work.start_ns, work.end_ns, now_ns);
    submission_.close();
    signal_.forward();
}

void Dispatch::abandon() {
    submission_.close_as_lost(records::LossCause::unfinished);
    signal_.abandon();
    if (sampled_run_ != nullptr) sampled_run_->finish(0, 0, boottime_ns());
    if (replay_barrier_ != nullptr) replay_barrier_->gate.abandon();
}

}  // namespace warpwave::amd
