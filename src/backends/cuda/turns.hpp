#pragma once

#include <future>
#include <list>
#include <memory>

#include "services/counting/turn.hpp"

// Nothing on the GPU can hold work back, so it is the calling thread that waits for its turn.
namespace warpwave::cuda {

// The stall limit bounds the wait.
void await_release(const auto& request) {
    auto release = std::make_shared<std::promise<void>>();
    const std::future<void> released = release->get_future();
    request([release = std::move(release)] { release->set_value(); });
    released.wait();
}

// Those of a call that has no job.
class Turns {
  public:
    void take_on(AgentId agent, counters::Turn::Need need = counters::Turn::Need::nothing) {
        counters::Turn& turn = turns_.emplace_back(agent, need);
        if (turn.is_held()) await_release([&](auto release) { turn.request(std::move(release)); });
    }

  private:
    std::list<counters::Turn> turns_;
};

}  // namespace warpwave::cuda
