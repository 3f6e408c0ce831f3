#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "services/catalogue/source.hpp"

namespace warpwave::cuda {

// CUPTI's range profiler on one context, for one program. It has the device's counters to itself.
// All here throws an Error, and waits without a bound for the context to be idle.
class RangeProfiler {
  public:
    virtual ~RangeProfiler() = default;

    // Forgets the ranges so far.
    virtual void reset() = 0;

    virtual void start_pass() = 0;
    virtual void push(const std::string& name) = 0;
    virtual void pop() = 0;
    virtual void stop_pass() = 0;

    // After the last pass. Gives the names of the ranges that have values.
    virtual std::vector<std::string> decode() = 0;
    virtual counters::Reading evaluate(std::size_t range) = 0;

    // CUPTI is not to be called again, not even by the destructor.
    virtual void abandon() = 0;
};

// See Claim for `give_way`.
std::unique_ptr<RangeProfiler> open_range_profiler(CUcontext context,
                                                   std::shared_ptr<const counters::Program> program,
                                                   std::size_t max_ranges,
                                                   std::function<void()> give_way);

}  // namespace warpwave::cuda
