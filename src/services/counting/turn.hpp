#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/ids.hpp"

namespace warpwave::counters {

// One kernel's claim on its agent, from its submission to its end. A kernel that must run alone
// overlaps no other that has a turn, whenever that was submitted.
//
// Kernels queue for the agent only once all else that they wait for is done, so none is kept behind
// one that cannot run. If one waits out the stall limit, as when two kernels wait for each other,
// it is let in, and both have been disturbed.
class Turn {
  public:
    enum class Need : std::uint8_t {
        nothing,  // unless others run alone, it need not be held and counts as running at once
        holding,  // it is held in any case, because it may wait for the program
        solitude,
    };

    Turn(AgentId agent, Need need);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    // Whether the kernel must not start before request() says so.
    bool is_held() const;
    bool is_solitary() const;

    // `release` runs on any thread, perhaps at once or under a back end's locks.
    void request(std::function<void()> release);

    void end();
    bool was_disturbed() const;

    struct Place;

  private:
    std::unique_ptr<Place> place_;
};

}  // namespace warpwave::counters
