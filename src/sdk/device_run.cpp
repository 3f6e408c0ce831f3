#include "sdk/device_run.hpp"

#include <utility>

#include "runtime/runtime.hpp"
#include "sdk/threads.hpp"

namespace warpwave::sdk {

using counters::Use;

bool DeviceRun::begin() {
    if (is_streamed()) counters::Streaming::prepare();
    const std::lock_guard lock(mutex_);
    if (program_ != nullptr || has_ended_) return program_ != nullptr;
    const auto& [config, interval_ns] = config_;
    try {
        auto program = counters::program_for(config->agent(), config->events(),
                                             is_streamed() ? Use::stream : Use::device);
        if (is_streamed()) {
            streaming_ = counters::Streaming::open(
                config, interval_ns, [this](auto samples) { pass_on(std::move(samples)); });
        } else if (!program->events.empty()) {
            meter_ = program->source->open_meter(program);
        }
        program_ = std::move(program);
        return true;
    } catch (const counters::Refusal& refusal) {
        if (refusal.cause() == counters::Refusal::Cause::runtime_not_started) return false;
        throw;
    }
}

void DeviceRun::end() {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    if (streaming_ == nullptr) return;
    const bool is_whole = std::exchange(streaming_, nullptr)->finish();
    post(last_batches(is_whole && !has_dropped_samples_));
}

std::size_t DeviceRun::value_count() const {
    std::size_t count = 0;
    for (const counters::Counter* counter : config_.config->counters()) {
        count += counters::instance_count(counter->shape);
    }
    return count;
}

CounterRecords DeviceRun::sample(rocprofiler_user_data_t user_data) {
    std::unique_lock lock(mutex_);
    const counters::Reading reading = meter_ != nullptr ? meter_->read() : counters::Reading();
    lock.unlock();
    CounterRecords records = records_of(config_.config->evaluate(*program_, reading),
                                        data_of(program_->agent), user_data);
    if (buffer_ != nullptr) add_values(*buffer_, records);
    return records;
}

// A device cannot be held up as a program can, so a tool that does not keep pace loses samples.
void DeviceRun::pass_on(std::vector<counters::TimedValues> samples) {
    const std::uint64_t read_ns = *lag_;
    const bool lags = read_ns != 0 && boottime_ns() - read_ns > runtime::stall_ns();
    const bool has_dropped = std::exchange(has_dropped_samples_, lags);
    if (lags) return;
    if (has_dropped) samples.front().follows_loss = true;
    post(batches_of(samples, data_of(config_.config->agent()), {}));
}

void DeviceRun::post(std::vector<Batch> batches) const {
    const std::uint64_t read_ns = boottime_ns();
    std::uint64_t none = 0;
    lag_->compare_exchange_strong(none, read_ns);
    post_completion([buffer = buffer_, agent = config_.config->agent(), lag = lag_, read_ns,
                     batches = std::move(batches)] {
        *lag = read_ns;
        for (const Batch& batch : batches) add_with_header(*buffer, data_of(agent), batch);
        *lag = 0;
    });
}

}  // namespace warpwave::sdk
