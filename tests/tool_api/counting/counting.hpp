#pragma once

#include <rocprofiler-sdk/experimental/spm.h>

#include <map>

#include "tool_api/counting/counted_workload.hpp"
#include "tool_api/waits.hpp"

#define NEEDS_COUNTERS() \
    SKIP_UNLESS(!known_counters().dispatch.empty(), "this device has no counters")
#define NEEDS_WAITING_KERNELS()                             \
    NEEDS_COUNTERS();                                       \
    SKIP_UNLESS(known_counters().lets_kernels_wait,         \
                "a counted kernel holds up later launches " \
                "here")
#define NEEDS_STREAMS() SKIP_UNLESS(!known_counters().stream.empty(), "this device cannot stream")

using ConfigId = rocprofiler_counter_config_id_t;
using CounterIds = std::vector<rocprofiler_counter_id_t>;
using CounterRecords = std::vector<rocprofiler_counter_record_t>;
using DispatchData = rocprofiler_dispatch_counting_service_data_t;

CounterIds listed_counters(rocprofiler_agent_id_t agent, bool for_streams = false);
CounterIds counters_named(rocprofiler_agent_id_t agent, const Names& names,
                          bool for_streams = false);
ConfigId config_of(rocprofiler_agent_id_t agent, const Names& names);
ConfigId stream_config_of(rocprofiler_agent_id_t agent, const Names& names);

// The instance ids that these counters advertise, and those that records have, in order.
Values instances_of(const CounterIds& counters);
Values instances_in(const CounterRecords& records);

// Over the instances of the first counter.
double first_sum(const CounterRecords& records);

// One call of a record callback, or one header with its values.
struct Result {
    DispatchData dispatch{};
    CounterRecords records;
    uint64_t user_data = 0;
    uint64_t heard_on = 0;
    uint64_t flags = 0;                                    // of a stream's batch
    std::vector<std::pair<uint64_t, uint64_t>> intervals;  // for each record of a stream
};
using Results = std::vector<Result>;

Values user_data_of(const Results& results);
Values dispatch_ids_of(const Results& results);

// A counting service that logs its results. Set it up in a Tool's initialize function.
class Counting {
  public:
    struct Choice {
        ConfigId config{};
        uint64_t user_data = 0;
    };

    Counting& in_context(rocprofiler_context_id_t context);
    Counting& by_callback();
    Counting& by_buffer(BufferShape shape = {});
    Counting& streams_by_callback();
    Counting& streams_by_buffer();
    Counting& whole_device(rocprofiler_agent_id_t agent);
    Counting& streams_whole_device(rocprofiler_agent_id_t agent, BufferShape shape = {});

    rocprofiler_context_id_t context();
    rocprofiler_buffer_id_t buffer(BufferShape shape = {});

    void start();
    void stop();
    void flush() const;

    // Stops on another thread, and returns once the context is inactive.
    std::jthread begin_stop(Action when_stopped = {});

    // Values that come without a header make a result each.
    Results results() const;
    size_t count() const;
    void wait_for(size_t wanted) const;
    size_t offers() const { return offers_; }

    // By default the known counters, with the offers numbered from 1 as user data.
    Choice usual_choice(rocprofiler_agent_id_t agent, bool for_streams = false);
    std::function<Choice(const DispatchData&)> choose;
    std::function<void(const Result&)> on_result;  // after the logging

  private:
    template <bool for_streams>
    static void on_dispatch(DispatchData dispatch, ConfigId* config,
                            rocprofiler_user_data_t* user_data, void* self);
    template <bool for_streams>
    static void on_start(rocprofiler_context_id_t context, rocprofiler_agent_id_t agent,
                         rocprofiler_device_counting_agent_cb_t set_config, void* self);
    void take(const rocprofiler_record_header_t& header);
    void log(const Result& result);

    rocprofiler_context_id_t context_{};
    rocprofiler_buffer_id_t buffer_{};
    std::atomic<size_t> offers_{0};
    Result open_;
    size_t values_to_come_ = 0;

    mutable std::mutex mutex_;
    mutable std::condition_variable has_grown_;
    Results results_;
    std::map<uint64_t, ConfigId> configs_;
};
