#pragma once

#include <unistd.h>

#include <memory>
#include <mutex>

#include "sdk/counter_configs.hpp"
#include "sdk/counter_records.hpp"
#include "services/counting/streaming.hpp"

namespace warpwave::sdk {

// The counting or streaming of one whole agent, from one start of its context to the stop.
class DeviceRun {
  public:
    // It streams if the config has an interval.
    DeviceRun(ToolConfig config, Buffer* buffer) : config_(std::move(config)), buffer_(buffer) {}

    // It lasts until the hardware is free again and all samples are in the buffer.
    counters::Lease lease() const { return lag_; }

    // Does nothing a second time. False while the runtime is not up; throws any other Refusal.
    bool begin();
    void end();

    bool is_streamed() const { return config_.interval_ns != 0; }
    bool is_inherited() const { return getpid() != owner_; }
    std::size_t value_count() const;

    // Also adds the values to the buffer, if there is one. Throws a Refusal.
    CounterRecords sample(rocprofiler_user_data_t user_data);

  private:
    // When the batch that is on its way into the buffer was read, or 0.
    using Lag = std::atomic<std::uint64_t>;

    void pass_on(std::vector<counters::TimedValues> samples);
    void post(std::vector<Batch> batches) const;

    const std::shared_ptr<Lag> lag_ = std::make_shared<Lag>(0);
    const ToolConfig config_;
    Buffer* const buffer_;
    const pid_t owner_ = getpid();

    std::mutex mutex_;
    std::shared_ptr<const counters::Program> program_;  // once it has begun
    std::unique_ptr<counters::Meter> meter_;
    std::shared_ptr<counters::Streaming> streaming_;
    bool has_ended_ = false;
    bool has_dropped_samples_ = false;
};

}  // namespace warpwave::sdk
