#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "base/ids.hpp"
#include "export/perfetto/event.hpp"

namespace warpwave::exports::perfetto {

// The arrows from the calls of one process to their device work.
//
// Perfetto joins all slices that have one flow id into a chain, in the order of time. The kernels
// of a graph do not cause each other, so each gets an id of its own, and their launch has them all.
// Past the limits that keep memory bounded they share the first id, and so form a chain.
class Flows {
  public:
    explicit Flows(std::size_t process_index) : process_index_(process_index) {}

    // All work comes before any call.
    void add_to_work(Event& event, CorrelationId correlation);
    void add_to_call(Event& event, CorrelationId correlation) const;

  private:
    std::uint64_t id_of(CorrelationId correlation, std::uint64_t branch) const;

    std::size_t process_index_;
    std::vector<CorrelationId> recent_;  // by their low bits
    std::unordered_map<CorrelationId, std::uint32_t> further_branches_;
};

}  // namespace warpwave::exports::perfetto
