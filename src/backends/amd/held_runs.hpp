#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "backends/amd/counter_packets.hpp"
#include "backends/amd/signals.hpp"
#include "services/counting/job.hpp"

namespace warpwave::amd {

// The kernels of one queue that wait for their turn on the device, and are counted there. Each is
//
//     barrier    counts the progress signal down: all before it is done, so we ask for its turn
//     barrier    waits for its gate, which we open when the turn has come
//     start, kernel, read
//     stop       counts the progress signal down; without counters, a barrier does
//
// A gate opens only after the reading of the run before, so a queue needs one buffer for each
// program, and one signal that raises interrupts, however many kernels wait in it.
class HeldRuns {
  public:
    static constexpr std::size_t most_packets = 6;

    explicit HeldRuns(hsa_agent_t agent) : agent_(agent) {}
    HeldRuns(const HeldRuns&) = delete;
    HeldRuns& operator=(const HeldRuns&) = delete;

    // Appends the packets of a run, and gives what expires when it is over. The pass of a replay
    // keeps `replay` until then, and gives its job the times. One thread at a time calls it.
    std::weak_ptr<const void> append(Packet kernel, const std::shared_ptr<counters::Job>& job,
                                     std::shared_ptr<const void> replay,
                                     std::vector<Packet>& packets);

    bool has_closed_gate() const;

    // Call it before destroying this, once the device has let go of the queue.
    void abandon();

    // Of all queues.
    static void advance_all();
    static bool any_in_flight() { return !awaited_signals().empty(); }
    static std::vector<AwaitedSignal> awaited_signals();
    static void forget_all_in_child();

  private:
    struct Run;

    std::shared_ptr<const CounterPackets> packets_for(
        const std::shared_ptr<const counters::Program>& program);
    void advance();
    void finish(Run& run) const;

    const hsa_agent_t agent_;
    std::list<std::shared_ptr<const CounterPackets>> recent_packets_;  // the latest first

    // Guarded by one mutex for all queues.
    std::deque<std::shared_ptr<Run>> runs_;
    std::optional<PooledSignal> progress_;  // while there are runs
    hsa_signal_value_t steps_seen_ = 0;
};

}  // namespace warpwave::amd
