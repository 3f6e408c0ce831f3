#pragma once

#include <cuda.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "records/code.hpp"
#include "records/events.hpp"

namespace warpwave::cuda {

struct Harvest {
    std::vector<records::PcSample> samples;
    std::uint64_t lost_count = 0;
    std::uint64_t unplaced_count = 0;  // in code for which CUPTI gives no instructions
    bool has_overflowed = false;       // an unknown number is lost, and no more will be taken
};

// CUPTI's PC sampling on one context. It has the device's counters to itself, so a device can have
// only one. All here throws an Error. Stopping, closing and destroying it wait without a bound for
// the context to be idle.
class PcCollector {
  public:
    virtual ~PcCollector() = default;

    virtual void start() = 0;
    virtual void stop() = 0;

    // Gives all after a stop, and otherwise what CUPTI has decoded so far.
    virtual Harvest read() = 0;

    // The last call. It gives what was taken before an overflow, which read() cannot.
    virtual Harvest close() = 0;

    // CUPTI is not to be called again, not even by the destructor.
    virtual void abandon() = 0;
};

// It begins stopped. See Claim for `give_way`.
std::unique_ptr<PcCollector> open_pc_collector(CUcontext context, const records::Sampling& plan,
                                               std::function<void()> give_way);

}  // namespace warpwave::cuda
