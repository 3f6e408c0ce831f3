#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "backends/opencl/measurement.hpp"
#include "backends/opencl/owned.hpp"

namespace warpwave::opencl {

class Queue;

// Holds one kernel behind a user event of ours until its turn, and has it measured. A transfer is
// held in the same way.
//
// The turn is asked for when the kernel waits for nothing else: not for its wait list, nor for a
// marker of ours just before it in its queue or, out of order, for the latest barrier. The marker
// does not get the wait list, or it would hold up the queue after a launch that the runtime
// refuses.
class Gate : public std::enable_shared_from_this<Gate> {
  public:
    // Enqueues the marker. Throws if the runtime refuses.
    Gate(std::shared_ptr<counters::Job> job, const Queue& queue, cl_command_queue handle);

    // To be added to the kernel's wait list.
    cl_event event() const { return event_.get(); }

    // Keeps the queue's next command from starting before the workers have been read, for a runtime
    // whose callbacks do not see to that. Call it between the kernel's enqueue and follow().
    void hold_successors(const Queue& queue, cl_command_queue handle);

    // The runtime has taken the kernel, whose event must live until conclude().
    void follow(cl_event kernel, std::span<const cl_event> wait_list);

    // It has not.
    void discard();

    // The kernel has finished or failed. This may be repeated.
    void conclude(cl_int status);

    // An estimate of the device clock's offset errs early. The kernel, whose device times these
    // are, cannot have started before it was let go, nor ended before we saw it run.
    std::int64_t tighten(std::int64_t offset, std::uint64_t start, std::uint64_t end) const;

    // How many kernels that their jobs want held are still so.
    static std::size_t closed_count();
    static void forget_all_in_child();

  private:
    template <void (Gate::*react)()>
    void on(cl_event event, cl_int state);

    void on_dependency_met();
    void on_running() { measurement_.on_running(); }
    void on_complete();
    void end_on_gatekeeper();

    // On the gatekeeper's thread.
    void take_turn();
    void open();
    void release_successors();
    void let_go_of_failed(cl_event kernel);

    const std::shared_ptr<counters::Job> job_;
    std::optional<counters::Turn> own_turn_;  // for a job that would not have been held
    Measurement measurement_;
    OwnedEvent event_;
    OwnedEvent marker_;
    OwnedEvent barrier_;  // until follow()
    bool holds_successors_ = false;
    OwnedEvent rear_event_;
    OwnedEvent rear_marker_;
    std::atomic<std::size_t> unmet_count_{0};
    std::atomic<bool> is_doomed_{false};

    std::mutex kernel_mutex_;  // never taken in a callback
    cl_event kernel_ = nullptr;
};

}  // namespace warpwave::opencl
