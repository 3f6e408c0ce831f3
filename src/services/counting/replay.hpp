#pragma once

#include <memory>

#include "services/counting/audience.hpp"
#include "services/counting/exclusion.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::counters {

// The passes of one kernel. Wherever it ends, memory is as after a single run.
class Replay {
  public:
    // Gives the device to this thread and saves its memory. Null if the kernel must run just once,
    // of which the user has been told.
    static std::unique_ptr<Replay> begin(Audience& audience, ReplayPlan& plan, Replayer& replayer);

    std::shared_ptr<Job> begin_pass();

    // The first pass has been launched.
    void finish(std::shared_ptr<Job> job);

  private:
    Replay(Audience& audience, ReplayPlan& plan, Replayer& replayer)
        : audience_(audience), plan_(plan), replayer_(replayer) {}

    bool complete(const std::shared_ptr<Job>& job);
    bool restore();

    const Exclusion exclusion_;
    Audience& audience_;
    ReplayPlan& plan_;
    Replayer& replayer_;
    std::uint64_t pass_ = 0;
};

}  // namespace warpwave::counters
