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
    explicit Owed(std::size_t count);
    Owed(const Owed&) = delete;
    Owed& operator=(const Owed&) = delete;
    ~Owed() { settle(count_); }

    // They have been recorded, or are owed by another, or the kernel never ran.
    void settle(std::size_t count);
    void lose_the_rest(records::LossCause cause);

  private:
    std::size_t count_;
    pid_t owner_;  // a forked child owes nothing of its parent's
};

// Appends what it receives to the recorder's stream. A Dispatch's note is its iteration.
std::unique_ptr<Receiver> new_recording_receiver();

}  // namespace warpwave::counters::command
