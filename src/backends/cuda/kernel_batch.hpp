#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "services/catalogue/source.hpp"

namespace warpwave::cuda {

// One run of a kernel that is to be counted. `Job` is a counters::Job.
template <typename Job>
struct CountedRun {
    std::shared_ptr<Job> job;
    std::uint64_t block_count = 0;
    bool is_replayed_with_last = false;  // so their further passes come in turns
};

// The kernels that have been counted since the last decoding, one at a time.
//
// After an exception, call fail() and destroy it.
template <typename Job>
class KernelBatch {
  public:
    virtual ~KernelBatch() = default;

    virtual const counters::Program& program() const = 0;
    virtual bool is_empty() const = 0;
    virtual bool suits(const CountedRun<Job>& run) const = 0;

    // Just before the launch and just after the kernel, with the device idle.
    virtual void open_range(const CountedRun<Job>& run) = 0;
    virtual void close_range() = 0;

    // Now and then between those two.
    virtual void watch_long_kernel() {}

    // Gives every job its reading. Call it between ranges.
    virtual void decode() = 0;

    virtual void fail(const std::string& reason) = 0;

    // The device is still busy, so nothing that would wait for it is to be called again.
    virtual void abandon_profiler() {}
};

// What `wanted` has of a wider program's reading. Each of CUPTI's metrics has a single value.
inline counters::Reading part_for(const counters::Program& wanted, const counters::Program& wider,
                                  const counters::Reading& whole) {
    counters::Reading part;
    for (const counters::Event& event : wanted.events) {
        part.push_back(whole.at(std::ranges::find(wider.events, event) - wider.events.begin()));
    }
    return part;
}

}  // namespace warpwave::cuda
