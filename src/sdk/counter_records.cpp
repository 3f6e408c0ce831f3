#include "sdk/counter_records.hpp"

#include "sdk/payloads.hpp"

namespace warpwave::sdk {
namespace {

// Records with the same stamp stay together, whatever other threads add.
class Group {
  public:
    explicit Group(Buffer& buffer) : buffer_(buffer) {}

    void add(unsigned kind, const auto& record) const {
        buffer_.add(
            ROCPROFILER_BUFFER_CATEGORY_COUNTERS, kind, [&] { return record; }, ticks_);
    }

    void add_all(unsigned kind, const auto& records) const {
        for (const auto& record : records) add(kind, record);
    }

  private:
    Buffer& buffer_;
    std::uint64_t ticks_ = read_ticks_in_order(runtime::tick_source);
};

}  // namespace

DispatchData data_of(const counters::Dispatch& dispatch) {
    const auto traced = dispatch_data(dispatch.what);
    return {.size = sizeof(DispatchData),
            .correlation_id = {number(dispatch.origin.correlation), {dispatch.external_id}},
            .start_timestamp = traced.start_timestamp,
            .end_timestamp = traced.end_timestamp,
            .dispatch_info = traced.dispatch_info};
}

DispatchData data_of(AgentId agent) {
    return {.size = sizeof(DispatchData), .dispatch_info = {.agent_id = {number(agent)}}};
}

CounterRecords records_of(std::span<const counters::Value> values, const DispatchData& dispatch,
                          rocprofiler_user_data_t user_data) {
    CounterRecords records;
    records.reserve(values.size());
    for (const auto& [counter, instance, value] : values) {
        records.push_back({counters::instance_id(*counter, instance), value,
                           dispatch.dispatch_info.dispatch_id, user_data,
                           dispatch.dispatch_info.agent_id});
    }
    return records;
}

std::vector<Batch> batches_of(std::span<const counters::TimedValues> samples,
                              const DispatchData& dispatch, rocprofiler_user_data_t user_data) {
    std::vector<Batch> batches;
    for (const counters::TimedValues& sample : samples) {
        if (batches.empty() || sample.follows_loss) {
            batches.push_back({ROCPROFILER_SPM_RECORD_FLAG_DATA});
        }
        auto& [flags, records] = batches.back();
        if (sample.follows_loss) flags |= ROCPROFILER_SPM_RECORD_FLAG_DATA_LOSS;
        for (const auto& record : records_of(sample.values, dispatch, user_data)) {
            records.push_back({sizeof records[0], sample.start_ns, sample.end_ns, record});
        }
    }
    return batches;
}

std::vector<Batch> last_batches(bool is_whole) {
    std::vector<Batch> batches;
    if (!is_whole) batches.push_back({ROCPROFILER_SPM_RECORD_FLAG_DATA_LOSS});
    batches.push_back({ROCPROFILER_SPM_RECORD_FLAG_DISPATCH_END});
    return batches;
}

void add_values(Buffer& buffer, const CounterRecords& records) {
    Group(buffer).add_all(ROCPROFILER_COUNTER_RECORD_VALUE, records);
}

void add_with_header(Buffer& buffer, const DispatchData& dispatch, const CounterRecords& records) {
    using Header = rocprofiler_dispatch_counting_service_record_t;
    const Group group(buffer);
    group.add(ROCPROFILER_COUNTER_RECORD_PROFILE_COUNTING_DISPATCH_HEADER,
              Header{sizeof(Header), records.size(), dispatch.correlation_id,
                     dispatch.start_timestamp, dispatch.end_timestamp, dispatch.dispatch_info});
    group.add_all(ROCPROFILER_COUNTER_RECORD_VALUE, records);
}

void add_with_header(Buffer& buffer, const DispatchData& dispatch, const Batch& batch) {
    using Header = rocprofiler_spm_batch_record_t;
    const Group group(buffer);
    group.add(ROCPROFILER_COUNTER_RECORD_SPM_BATCH_HEADER,
              Header{sizeof(Header), batch.records.size(), batch.flags, dispatch});
    group.add_all(ROCPROFILER_COUNTER_RECORD_SPM_VALUE, batch.records);
}

}  // namespace warpwave::sdk
