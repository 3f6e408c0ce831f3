#pragma once

#include <vector>

#include "backends/amd/completions.hpp"
#include "backends/amd/packet.hpp"
#include "backends/amd/signals.hpp"
#include "runtime/submission.hpp"

namespace warpwave::amd {

// Where a dispatch runs.
struct Destination {
    hsa_agent_t hsa_agent;
    AgentId agent;
    QueueId queue;
};

// One kernel on an intercept queue, from its two hooks: enter(), as its packet passes, and exit(),
// once it has finished. It owns all that its listeners need in between, so a service that adds
// packets or reads results does so in these two, and a queue keeps no list of callbacks.
class Dispatch {
  public:
    struct Origin {
        std::optional<runtime::Provenance> provenance;  // unless it is this thread's, now
        StreamId stream{};
    };

    // Appends what goes to the device in the packet's place. Gives nothing, and appends nothing, if
    // nobody listens.
    static std::optional<Dispatch> enter(const Packet& packet, const Destination& destination,
                                         Origin origin, std::vector<Packet>& packets);

    const PooledSignal& signal() const { return signal_; }
    void exit(const Destination& destination);

    // In place of exit(), if its queue is destroyed first.
    void abandon();

    bool is_ordered() const { return is_ordered_; }
    std::uint64_t submitted_ns() const { return submission_.submitted_ns(); }

  private:
    Dispatch(runtime::Submission& submission, const runtime::Description& what,
             const Packet& packet);

    InFlight in_flight_;
    PooledSignal signal_;
    runtime::Submission submission_;
    runtime::Description what_;
    bool is_ordered_;
};

}  // namespace warpwave::amd
