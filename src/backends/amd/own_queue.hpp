#pragma once

#include <span>

#include "backends/amd/packet.hpp"

namespace warpwave::amd {

// A small queue that the program and tools know nothing of. One thread at a time uses it, and it
// must be destroyed before HSA shuts down. Its functions throw an Error.
class OwnQueue {
  public:
    explicit OwnQueue(hsa_agent_t agent);
    OwnQueue(const OwnQueue&) = delete;
    OwnQueue& operator=(const OwnQueue&) = delete;
    ~OwnQueue();

    void submit(std::span<const Packet> packets);

    // Waits, within the stall limit, until the host can see all that the packet and those before
    // it have written.
    void run(Packet packet);

  private:
    hsa_queue_t* queue_ = nullptr;
    hsa_signal_t unfinished_{};  // counts the packets of run()
};

}  // namespace warpwave::amd
