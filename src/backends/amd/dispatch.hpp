#pragma once

#include <vector>

#include "backends/amd/completions.hpp"
#include "backends/amd/held_runs.hpp"
#include "backends/amd/packet.hpp"
#include "backends/amd/program_waits.hpp"
#include "backends/amd/sampled_runs.hpp"
#include "backends/amd/signals.hpp"
#include "runtime/submission.hpp"
#include "services/counting/client.hpp"

namespace warpwave::amd {

// Where a dispatch runs.
struct Destination {
    hsa_agent_t hsa_agent;
    AgentId agent;
    QueueId queue;
};

// What a kernel needs of its queue.
struct Track {
    const Destination destination;
    HeldRuns held_runs{destination.hsa_agent};
    ProgramWaits waits;
    std::uint64_t barrier_count = 0;  // the program's packets so far that have the barrier bit
};

struct Launching;

// One kernel on an intercept queue, from its two hooks: enter(), as its packet passes, and exit(),
// once it has finished. It owns all that its listeners need in between, so a service that adds
// packets or reads results does so in these two, and a queue keeps no list of callbacks.
class Dispatch {
  public:
    struct Origin {
        // These three are of its reservation, unless that is this thread's, now.
        std::optional<runtime::Provenance> provenance;
        std::optional<std::vector<counters::Client::Admitted>> clients;
        std::optional<bool> is_sampled;
        StreamId stream{};
        const char* obstacle_to_replay = nullptr;
    };

    static constexpr std::size_t most_packets = HeldRuns::most_packets + 3;

    // Appends what goes to the device in the packet's place. Gives nothing, and appends nothing, if
    // nobody listens. Finish `launching` once the packets are written.
    static std::optional<Dispatch> enter(const Packet& packet, Track& track, Origin origin,
                                         std::vector<Packet>& packets,
                                         std::unique_ptr<Launching>& launching);

    const PooledSignal& signal() const { return signal_; }
    bool is_done() const;
    void exit(const Destination& destination);

    // In place of exit(), if its queue is destroyed first.
    void abandon();

    bool is_ordered() const { return is_ordered_; }
    std::uint64_t submitted_ns() const { return submission_.submitted_ns(); }

  private:
    // The barrier that keeps the queue waiting for the further passes of a replay.
    struct ReplayBarrier {
        PooledSignal gate{PooledSignal::Use::polled, {}};
        PooledSignal passed{PooledSignal::Use::polled, {}};
    };

    Dispatch(runtime::Submission& submission, const runtime::Description& what,
             const Packet& packet, bool is_held);

    void append_held(const Packet& kernel, Track& track, Launching& launching,
                     std::vector<Packet>& packets);
    void mark_for_sampling(const Track& track, std::optional<bool> is_sampled,
                           std::vector<Packet>& packets);

    InFlight in_flight_;
    bool is_ordered_;
    PooledSignal signal_;
    runtime::Submission submission_;
    runtime::Description what_;
    std::weak_ptr<const void> held_run_;
    std::unique_ptr<ReplayBarrier> replay_barrier_;
    std::shared_ptr<SampledRun> sampled_run_;
};

}  // namespace warpwave::amd
