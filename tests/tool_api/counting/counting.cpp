#include "tool_api/counting/counting.hpp"

#include <algorithm>
#include <span>

namespace {

uint64_t counter_of(const rocprofiler_counter_record_t& record) {
    rocprofiler_counter_id_t counter{};
    EXPECT_OK(rocprofiler_query_record_counter_id(record.id, &counter));
    return counter.handle;
}

void add_sample(Result& result, const rocprofiler_spm_counter_record_t& record) {
    EXPECT_EQ(record.size, sizeof record);
    result.records.push_back(record.counter);
    result.intervals.emplace_back(record.start_timestamp, record.timestamp);
    result.user_data = record.counter.user_data.value;
}

}  // namespace

CounterIds listed_counters(rocprofiler_agent_id_t agent, bool for_streams) {
    CounterIds listed;
    const auto iterate = for_streams ? rocprofiler_spm_iterate_agent_supported_counters
                                     : rocprofiler_iterate_agent_supported_counters;
    const auto keep = [](rocprofiler_agent_id_t, rocprofiler_counter_id_t* ids, size_t count,
                         void* list) {
        static_cast<CounterIds*>(list)->assign(ids, ids + count);
        return ROCPROFILER_STATUS_SUCCESS;
    };
    EXPECT_OK(iterate(agent, keep, &listed));
    return listed;
}

CounterIds counters_named(rocprofiler_agent_id_t agent, const Names& names, bool for_streams) {
    std::map<std::string, rocprofiler_counter_id_t> by_name;
    for (const auto id : listed_counters(agent, for_streams)) {
        rocprofiler_counter_info_v0_t info{};
        EXPECT_OK(rocprofiler_query_counter_info(id, ROCPROFILER_COUNTER_INFO_VERSION_0, &info));
        by_name[info.name] = id;
    }
    CounterIds ids;
    for (const std::string& name : names) {
        EXPECT_TRUE(by_name.contains(name)) << name;
        ids.push_back(by_name[name]);
    }
    return ids;
}

ConfigId config_of(rocprofiler_agent_id_t agent, const Names& names) {
    CounterIds ids = counters_named(agent, names);
    ConfigId config{};
    EXPECT_OK(rocprofiler_create_counter_config(agent, ids.data(), ids.size(), &config));
    return config;
}

ConfigId stream_config_of(rocprofiler_agent_id_t agent, const Names& names) {
    CounterIds ids = counters_named(agent, names, true);
    ConfigId config{};
    EXPECT_OK(
        rocprofiler_spm_create_counter_config(agent, ids.data(), ids.size(), nullptr, &config));
    return config;
}

Values instances_of(const CounterIds& counters) {
    Values instances;
    for (const auto id : counters) {
        rocprofiler_counter_info_v1_t info{};
        EXPECT_OK(rocprofiler_query_counter_info(id, ROCPROFILER_COUNTER_INFO_VERSION_1, &info));
        for (const auto* instance :
             std::span(info.dimensions_instances, info.dimensions_instances_count)) {
            instances.push_back(instance->instance_id);
        }
    }
    return instances;
}

Values instances_in(const CounterRecords& records) {
    Values instances;
    for (const auto& record : records) instances.push_back(record.id);
    return instances;
}

double first_sum(const CounterRecords& records) {
    double sum = 0;
    for (const auto& record : records) {
        if (counter_of(record) == counter_of(records[0])) sum += record.counter_value;
    }
    return sum;
}

Values user_data_of(const Results& results) {
    Values list;
    for (const Result& result : results) list.push_back(result.user_data);
    return list;
}

Values dispatch_ids_of(const Results& results) {
    Values list;
    for (const Result& result : results) list.push_back(result.dispatch.dispatch_info.dispatch_id);
    return list;
}

Counting& Counting::in_context(rocprofiler_context_id_t context) {
    context_ = context;
    return *this;
}

rocprofiler_context_id_t Counting::context() {
    if (context_.handle == 0) {
        EXPECT_OK(rocprofiler_create_context(&context_));
    }
    return context_;
}

rocprofiler_buffer_id_t Counting::buffer(BufferShape shape) {
    if (buffer_.handle != 0) return buffer_;
    const auto on_records = [](rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                               rocprofiler_record_header_t** headers, size_t count, void* self,
                               uint64_t) {
        for (const auto* header : std::span(headers, count)) {
            static_cast<Counting*>(self)->take(*header);
        }
    };
    EXPECT_OK(rocprofiler_create_buffer(context(), shape.size_bytes, shape.watermark_bytes,
                                        shape.policy, on_records, this, &buffer_));
    return buffer_;
}

Counting::Choice Counting::usual_choice(rocprofiler_agent_id_t agent, bool for_streams) {
    const std::lock_guard lock(mutex_);
    ConfigId& config = configs_[agent.handle];
    if (config.handle == 0) {
        config = for_streams ? stream_config_of(agent, known_counters().stream)
                             : config_of(agent, known_counters().dispatch);
    }
    return {config, offers_};
}

template <bool for_streams>
void Counting::on_dispatch(DispatchData dispatch, ConfigId* config,
                           rocprofiler_user_data_t* user_data, void* self) {
    auto& counting = *static_cast<Counting*>(self);
    ++counting.offers_;
    const Choice choice = counting.choose
                              ? counting.choose(dispatch)
                              : counting.usual_choice(dispatch.dispatch_info.agent_id, for_streams);
    *config = choice.config;
    user_data->value = choice.user_data;
}

template <bool for_streams>
void Counting::on_start(rocprofiler_context_id_t context, rocprofiler_agent_id_t agent,
                        rocprofiler_device_counting_agent_cb_t set_config, void* self) {
    ++static_cast<Counting*>(self)->offers_;
    EXPECT_OK(set_config(context, for_streams ? stream_config_of(agent, known_counters().stream)
                                              : config_of(agent, known_counters().device)));
}

Counting& Counting::by_callback() {
    const auto on_values = [](DispatchData dispatch, rocprofiler_counter_record_t* records,
                              size_t count, rocprofiler_user_data_t user_data, void* self) {
        static_cast<Counting*>(self)->log(
            {dispatch, {records, records + count}, user_data.value, this_thread()});
    };
    EXPECT_OK(rocprofiler_configure_callback_dispatch_counting_service(
        context(), on_dispatch<false>, this, on_values, this));
    return *this;
}

Counting& Counting::by_buffer(BufferShape shape) {
    EXPECT_OK(rocprofiler_configure_buffer_dispatch_counting_service(context(), buffer(shape),
                                                                     on_dispatch<false>, this));
    return *this;
}

Counting& Counting::streams_by_callback() {
    const auto on_batch = [](DispatchData dispatch, rocprofiler_spm_counter_record_t* records,
                             size_t count, uint64_t flags, rocprofiler_user_data_t user_data,
                             void* self) {
        Result result{dispatch, {}, user_data.value, this_thread(), flags};
        for (const auto& record : std::span(records, count)) add_sample(result, record);
        static_cast<Counting*>(self)->log(result);
    };
    EXPECT_OK(rocprofiler_spm_configure_callback_dispatch_service(context(), on_dispatch<true>,
                                                                  this, on_batch, this));
    return *this;
}

Counting& Counting::streams_by_buffer() {
    EXPECT_OK(rocprofiler_spm_configure_buffer_dispatch_service(context(), buffer(),
                                                                on_dispatch<true>, this));
    return *this;
}

Counting& Counting::whole_device(rocprofiler_agent_id_t agent) {
    EXPECT_OK(rocprofiler_configure_device_counting_service(context(), buffer(), agent,
                                                            on_start<false>, this));
    return *this;
}

Counting& Counting::streams_whole_device(rocprofiler_agent_id_t agent, BufferShape shape) {
    EXPECT_OK(rocprofiler_configure_spm_device_counting_service(context(), buffer(shape), agent,
                                                                on_start<true>, this));
    return *this;
}

void Counting::start() { EXPECT_OK(rocprofiler_start_context(context_)); }
void Counting::stop() { EXPECT_OK(rocprofiler_stop_context(context_)); }

void Counting::flush() const {
    if (buffer_.handle != 0) {
        EXPECT_OK(rocprofiler_flush_buffer(buffer_));
    }
}

std::jthread Counting::begin_stop(Action when_stopped) {
    std::jthread stopper([this, then = std::move(when_stopped)] {
        stop();
        if (then) then();
    });
    wait_until([this] { return !is_active(context_); });
    return stopper;
}

void Counting::take(const rocprofiler_record_header_t& header) {
    ASSERT_EQ(header.category, ROCPROFILER_BUFFER_CATEGORY_COUNTERS);
    const auto open = [this](const Result& result, size_t value_count) {
        EXPECT_EQ(values_to_come_, 0U) << "two dispatches are interleaved";
        open_ = result;
        values_to_come_ = value_count;
    };
    if (header.kind == ROCPROFILER_COUNTER_RECORD_PROFILE_COUNTING_DISPATCH_HEADER) {
        const auto& head =
            *static_cast<rocprofiler_dispatch_counting_service_record_t*>(header.payload);
        EXPECT_EQ(head.size, sizeof head);
        open({{sizeof(DispatchData), head.correlation_id, head.start_timestamp, head.end_timestamp,
               head.dispatch_info}},
             head.num_records);
    } else if (header.kind == ROCPROFILER_COUNTER_RECORD_SPM_BATCH_HEADER) {
        const auto& head = *static_cast<rocprofiler_spm_batch_record_t*>(header.payload);
        open({.dispatch = head.dispatch_data, .flags = head.flags}, head.num_records);
    } else if (header.kind == ROCPROFILER_COUNTER_RECORD_SPM_VALUE) {
        add_sample(open_, *static_cast<rocprofiler_spm_counter_record_t*>(header.payload));
        --values_to_come_;
    } else {
        ASSERT_EQ(header.kind, ROCPROFILER_COUNTER_RECORD_VALUE);
        if (values_to_come_ == 0) open({}, 1);
        open_.records.push_back(*static_cast<rocprofiler_counter_record_t*>(header.payload));
        open_.user_data = open_.records.back().user_data.value;
        --values_to_come_;
    }
    open_.heard_on = this_thread();
    if (values_to_come_ == 0) log(open_);
}

void Counting::log(const Result& result) {
    {
        const std::lock_guard lock(mutex_);
        results_.push_back(result);
    }
    has_grown_.notify_all();
    if (on_result) on_result(result);
}

Results Counting::results() const {
    const std::lock_guard lock(mutex_);
    return results_;
}

size_t Counting::count() const {
    const std::lock_guard lock(mutex_);
    return results_.size();
}

void Counting::wait_for(size_t wanted) const {
    std::unique_lock lock(mutex_);
    has_grown_.wait(lock, [&] { return results_.size() >= wanted; });
}
