#pragma once

#include <sys/types.h>

#include <memory>

#include "records/definitions.hpp"
#include "services/counting/client.hpp"

namespace warpwave::counters::command {

// Results that have been asked for. They count as lost until they are settled, so the numbers are
// right however the program ends.
class Owed {
  public:
    Owed(records::EventKind kind, std::size_t count);
    Owed(const Owed&) = delete;
    Owed& operator=(const Owed&) = delete;
    ~Owed() { settle(count_); }

    // They have been recorded, or are owed by another, or the kernel never ran.
    void settle(std::size_t count);
    void lose_the_rest(records::LossCause cause);

    std::size_t count() const { return count_; }

  private:
    records::EventKind kind_;
    std::size_t count_;
    pid_t owner_;  // a forked child owes nothing of its parent's
};

// The results of a replay's passes after the first, each until it begins. The rest are lost.
struct LaterPasses {
    explicit LaterPasses(std::size_t count) : owed(records::CountedDispatch::kind, count) {}
    ~LaterPasses() { owed.lose_the_rest(records::LossCause::not_replayed); }

    Owed owed;
};

// As it is recorded with its results.
records::KernelDispatch launch_of(const Dispatch& dispatch);

// Appends what it receives to the recorder's stream. A Dispatch's note is its iteration. If the
// runtime refuses the kernel, nothing is owed of `later_passes` either, which may be null.
std::unique_ptr<Receiver> new_recording_receiver(std::shared_ptr<LaterPasses> later_passes);

}  // namespace warpwave::counters::command
