#include "tool_api/oclgrind/tracing.hpp"

#include <span>

#include "tool_api/waits.hpp"

rocprofiler_agent_id_t oclgrind_agent() {
    for (const rocprofiler_agent_t* agent : list_agents()) {
        if (std::string_view(agent->product_name).starts_with("Oclgrind")) return agent->id;
    }
    throw std::runtime_error("Oclgrind is not among the agents");
}

rocprofiler_context_id_t Tracing::context() {
    if (context_.handle == 0) {
        EXPECT_OK(rocprofiler_create_context(&context_));
    }
    return context_;
}

rocprofiler_status_t Tracing::try_dispatches(Parameters parameters) {
    const auto on_dispatch = [](rocprofiler_agent_id_t agent, rocprofiler_queue_id_t queue,
                                rocprofiler_async_correlation_id_t correlation, uint64_t kernel,
                                uint64_t dispatch, void* data, rocprofiler_user_data_t* user_data) {
        auto& self = *static_cast<Tracing*>(data);
        const Offer offer{agent.handle, queue.handle, correlation, kernel, dispatch};
        std::unique_lock lock(self.mutex_);
        self.offers_.push_back(offer);
        user_data->ptr = &self.addresses_.emplace_back(&self, self.offers_.size());
        lock.unlock();
        return self.choose(offer) ? ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP
                                  : ROCPROFILER_THREAD_TRACE_CONTROL_NONE;
    };
    return rocprofiler_configure_dispatch_thread_trace_service(context(), oclgrind_agent(),
                                                               parameters.data(), parameters.size(),
                                                               on_dispatch, on_data, this);
}

rocprofiler_status_t Tracing::try_device(Parameters parameters) {
    return rocprofiler_configure_device_thread_trace_service(
        context(), oclgrind_agent(), parameters.data(), parameters.size(), on_data,
        {.ptr = &addresses_.emplace_back(this, device_user_data)});
}

Tracing& Tracing::dispatches(Parameters parameters) {
    EXPECT_OK(try_dispatches(std::move(parameters)));
    return *this;
}

Tracing& Tracing::device(Parameters parameters) {
    EXPECT_OK(try_device(std::move(parameters)));
    return *this;
}

void Tracing::on_data(rocprofiler_agent_id_t agent, int64_t engine, void* data, size_t size,
                      rocprofiler_user_data_t user_data) {
    EXPECT_EQ(agent.handle, oclgrind_agent().handle);
    EXPECT_EQ(engine, 0);
    const auto& address = *static_cast<const Address*>(user_data.ptr);
    const std::lock_guard lock(address.tracing->mutex_);
    address.tracing->traces_.push_back(
        {{static_cast<const char*>(data), size}, address.user_data, this_thread()});
}

void Tracing::start() { EXPECT_OK(rocprofiler_start_context(context_)); }
void Tracing::stop() { EXPECT_OK(rocprofiler_stop_context(context_)); }

std::jthread Tracing::begin_stop(Action when_stopped) {
    std::jthread stopper([this, when_stopped = std::move(when_stopped)] {
        stop();
        if (when_stopped) when_stopped();
    });
    wait_until([this] { return !is_active(context_); });
    return stopper;
}

std::vector<Offer> Tracing::offers() const {
    const std::lock_guard lock(mutex_);
    return offers_;
}

Traces Tracing::traces() const {
    const std::lock_guard lock(mutex_);
    return traces_;
}

Values Tracing::user_data() const {
    Values all;
    for (const Trace& trace : traces()) all.push_back(trace.user_data);
    return all;
}

Decoded decode(std::string bytes) {
    const auto take = [](rocprofiler_thread_trace_decoder_record_type_t type, void* records,
                         uint64_t count, void* data) {
        auto& decoded = *static_cast<Decoded*>(data);
        if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE) {
            using Wave = rocprofiler_thread_trace_decoder_wave_t;
            decoded.work_items += count;
            for (const Wave& wave : std::span(static_cast<Wave*>(records), count)) {
                decoded.instructions += wave.instructions_size;
            }
        } else if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO) {
            using Info = rocprofiler_thread_trace_decoder_info_t;
            for (const Info info : std::span(static_cast<Info*>(records), count)) {
                decoded.has_lost_data |= info == ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST;
            }
        }
    };
    Decoded decoded;
    rocprofiler_thread_trace_decoder_id_t decoder{};
    EXPECT_OK(rocprofiler_thread_trace_decoder_create(&decoder, "."));
    EXPECT_OK(rocprofiler_trace_decode(decoder, take, bytes.data(), bytes.size(), &decoded));
    rocprofiler_thread_trace_decoder_destroy(decoder);
    return decoded;
}
