#pragma once

#include <optional>

#include "tool_api/workload.hpp"

// What the counting cases ask of a runtime, besides these members of Workload: the constructor,
// with_new_queue, launch, launch_held, write, finish, read_counter, run_with_event and agent.

struct KnownCounters {
    // They fit one pass, for a dispatch. The first is above 0 for every kernel.
    Names dispatch;
    // Likewise for the whole device, and for streams, which are empty if it has none.
    Names device;
    Names stream;
    Names too_many;  // for one pass; empty if all fit
    // One whose sum is the same in each run of Workload::launch, and not 0; empty if there is none.
    std::string exact;
    bool streams_while_counting = false;  // both services can have the same dispatch
    bool lets_kernels_wait = false;  // a launch returns while a counted kernel before it is running
};
const KnownCounters& known_counters();

// Host memory that running kernels wait on. No replay restores it. It begins closed.
class Latch {
  public:
    Latch();
    Latch(const Latch&) = delete;
    ~Latch();

    // Does not wait. The kernel increments the workload's counter, arrives, and runs until the
    // latch is open. It leaves room for one more kernel on its device.
    void launch_on(const Workload& workload);

    void open();
    void close();

    // How many kernels have begun to run.
    int arrivals() const;

  private:
    struct Memory;
    std::unique_ptr<Memory> memory_;
};

// On another agent, which has the same counters, if there is one.
std::optional<Workload> workload_on_other_device();
