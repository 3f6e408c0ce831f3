#pragma once

#include <memory>

#include "services/counting/job.hpp"

namespace warpwave::counters {

// How a back end runs one kernel several times. The first run is the program's own launch. All is
// called on the submitting thread, and the program must see the kernel complete only with the last
// run that was launched.
class Replayer {
  public:
    virtual ~Replayer() = default;

    // Comes for every kernel, before it has a turn. If true, the back end runs the job's further
    // passes with those of other kernels, and nothing else here is called.
    virtual bool join_or_end_batch(bool /*may_join*/) { return false; }

    // Comes while other threads can still submit, so it is the place to decline at once, with an
    // Error, and to wait for work that may need them.
    virtual void prepare() {}

    // Waits, within the stall limit, for the agent's work and for all that the kernel depends on,
    // and copies the memory that it can change. Throws an Error that says why it cannot be
    // replayed.
    virtual void save() = 0;

    // Waits for the latest run, and gives its job all that it needs, times included. False if the
    // stall limit passed first; the job then goes on like any other.
    virtual bool await_run() = 0;

    // These two throw an Error. A kernel that cannot be counted is run all the same.
    virtual void restore() = 0;
    virtual void run_again(const std::shared_ptr<Job>& job) = 0;
};

// For a kernel that is given host memory. Throws an Error unless a tool replays it: tools are
// promised that host memory is left alone, and may count on that.
void check_host_memory_may_be_left();

// For a replay that failed after it had begun to restore memory.
void warn_of_wrong_results(const std::exception& error);

// Keeps a replay from undoing what other threads do to device memory. A back end holds one while it
// submits anything but a Launch that changes, maps or frees memory; creating it waits for a replay
// on another thread to end. It costs one load unless kernels may be replayed.
class NoReplay {
  public:
    NoReplay();
    NoReplay(const NoReplay&) = delete;
    NoReplay& operator=(const NoReplay&) = delete;
    ~NoReplay();

  private:
    bool is_counted_ = false;
};

}  // namespace warpwave::counters
