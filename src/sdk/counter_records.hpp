#pragma once

#include <rocprofiler-sdk/experimental/spm.h>

#include <span>
#include <vector>

#include "sdk/buffer.hpp"
#include "services/counting/client.hpp"

// Counter results in the tool API's layouts.
namespace warpwave::sdk {

using DispatchData = rocprofiler_dispatch_counting_service_data_t;
using CounterRecords = std::vector<rocprofiler_counter_record_t>;

DispatchData data_of(const counters::Dispatch& dispatch);

// What stands in for a dispatch where a whole device is counted.
DispatchData data_of(AgentId agent);

CounterRecords records_of(std::span<const counters::Value> values, const DispatchData& dispatch,
                          rocprofiler_user_data_t user_data);

struct Batch {
    std::uint64_t flags = 0;
    std::vector<rocprofiler_spm_counter_record_t> records;
};

// Each loss begins a new one.
std::vector<Batch> batches_of(std::span<const counters::TimedValues> samples,
                              const DispatchData& dispatch, rocprofiler_user_data_t user_data);

std::vector<Batch> last_batches(bool is_whole);

void add_values(Buffer& buffer, const CounterRecords& records);
void add_with_header(Buffer& buffer, const DispatchData& dispatch, const CounterRecords& records);
void add_with_header(Buffer& buffer, const DispatchData& dispatch, const Batch& batch);

}  // namespace warpwave::sdk
