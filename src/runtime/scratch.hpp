#pragma once

#include "runtime/call.hpp"

namespace warpwave::runtime {

// A change to a queue's scratch memory. Construct it as that begins, on the thread that makes it.
class ScratchChange {
  public:
    // The times, ids and thread are filled in here.
    explicit ScratchChange(const ObservedScratch& what);

    void end(std::uint32_t flags, std::uint64_t size_bytes, std::uint64_t wave_slots);

  private:
    const Audience* audience_;
    ObservedScratch what_;
    Hold hold_;
    Notes notes_;
};

}  // namespace warpwave::runtime
