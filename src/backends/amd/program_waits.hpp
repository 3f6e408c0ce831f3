#pragma once

#include <deque>
#include <vector>

#include "backends/amd/packet.hpp"
#include "backends/amd/signals.hpp"

namespace warpwave::amd {

// The program's packets that keep a queue waiting for a signal. It may be one that the program
// sets only after other kernels have run, so those must not wait for a kernel behind it.
class ProgramWaits {
  public:
    // Appends a marker if the last of these is such a packet.
    void note(std::vector<Packet>& packets);

    bool any_is_pending();

    void clear() { markers_.clear(); }

  private:
    std::deque<PooledSignal> markers_;
};

}  // namespace warpwave::amd
