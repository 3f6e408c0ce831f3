#pragma once

#include <cstdint>
#include <functional>

#include "base/ids.hpp"

namespace warpwave::cuda {

// No two of these work together on a device, and CUPTI often gives no error, just no data.
enum class Facility : std::uint8_t { range_profiler, pm_sampling, pc_sampling, sass_metrics };

// The right to have one of them enabled on a device.
class Claim {
  public:
    // Throws a Refusal if the device has a claim that does not give way.
    //
    // A holder that keeps its facility enabled only to save time destroys its claim in `give_way`.
    // That runs on the next claimant's thread, perhaps after the claim is gone.
    Claim(AgentId agent, Facility facility, std::function<void()> give_way = {});
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

  private:
    AgentId agent_;
};

}  // namespace warpwave::cuda
