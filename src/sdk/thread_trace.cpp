#include "sdk/thread_trace.hpp"

#include <rocprofiler-sdk/experimental/thread-trace/agent.h>

#include <span>
#include <utility>

#include "runtime/definitions.hpp"
#include "sdk/counter_configs.hpp"
#include "sdk/life_cycle.hpp"
#include "sdk/refusals.hpp"
#include "sdk/threads.hpp"
#include "sdk/tool_context.hpp"

namespace warpwave::sdk {

// The buffer of device mode.
class ThreadTrace::Recording {
  public:
    explicit Recording(std::size_t size_bytes) : room_bytes_(size_bytes) {}

    std::size_t room_bytes() const { return room_bytes_; }

    // Cuts the trace to the room that is left, and takes it unless the buffer has been handed over.
    void add(std::string& trace) {
        const std::lock_guard lock(mutex_);
        // A trace that just fits loses its last byte, or nothing could say that others are missing.
        if (trace.size() == room_bytes_ && !trace.empty()) {
            trace.pop_back();
            room_bytes_ = trace.size();
        }
        trace.resize(std::min<std::size_t>(trace.size(), room_bytes_));
        room_bytes_ -= trace.size();
        if (!is_handed_over_) bytes_ += std::exchange(trace, {});
    }

    std::string hand_over() {
        const std::lock_guard lock(mutex_);
        is_handed_over_ = true;
        return std::exchange(bytes_, {});
    }

  private:
    std::mutex mutex_;
    std::atomic<std::size_t> room_bytes_;
    std::string bytes_;
    bool is_handed_over_ = false;
};

// Takes the trace of one dispatch to its buffer, or else to the completion thread.
class ThreadTrace::Courier final : public counters::Receiver {
  public:
    Courier(const ThreadTrace& owner, rocprofiler_user_data_t user_data,
            std::shared_ptr<Recording> recording)
        : owner_(owner), user_data_(user_data), recording_(std::move(recording)) {}

    void on_findings(const counters::Dispatch& dispatch, counters::Findings findings) override {
        if (recording_ != nullptr) recording_->add(findings.trace);
        if (findings.trace.empty() || !owner_.tool_.callbacks.is_open()) return;
        post_completion(
            [&owner = owner_, user_data = user_data_, lease = dispatch.lease,
             trace = std::move(findings.trace)]() mutable { owner.call_back(trace, user_data); });
    }

    void on_failure(const counters::Dispatch& /*dispatch*/) override {}

  private:
    const ThreadTrace& owner_;
    rocprofiler_user_data_t user_data_;
    std::shared_ptr<Recording> recording_;
};

ThreadTrace::ThreadTrace(const Service& service, ToolContext& context)
    : Client(Kind::thread_trace, &context), service_(service), tool_(context.client()) {
    set_agents({service.agent});
}

std::vector<counters::Request> ThreadTrace::choose(const counters::Dispatch& dispatch) {
    std::vector<counters::Request> requests;
    const auto request = [&](std::size_t size_bytes, const auto&... address) {
        requests.push_back({.receiver = std::make_unique<Courier>(*this, address...),
                            .probe = counters::Probe::thread_trace,
                            .trace_bytes = size_bytes});
    };
    if (service_.is_for_device()) {
        const std::lock_guard lock(mutex_);
        const std::size_t room_bytes = recording_->room_bytes();
        if (room_bytes > 0) request(room_bytes, service_.data, recording_);
        return requests;
    }
    auto choice = ROCPROFILER_THREAD_TRACE_CONTROL_NONE;
    rocprofiler_user_data_t user_data{};
    tool_.callbacks.pass([&] {
        choice = service_.choose({number(service_.agent)}, {number(dispatch.what.queue)},
                                 {number(dispatch.origin.correlation), {dispatch.external_id}},
                                 number(dispatch.what.symbol), number(dispatch.kernel().dispatch),
                                 service_.data.ptr, &user_data);
    });
    if (choice != ROCPROFILER_THREAD_TRACE_CONTROL_NONE) {
        request(service_.buffer_bytes, user_data, nullptr);
    }
    return requests;
}

void ThreadTrace::open_recording() {
    if (!service_.is_for_device()) return;
    const std::lock_guard lock(mutex_);
    recording_ = std::make_shared<Recording>(service_.buffer_bytes);
}

void ThreadTrace::begin() {
    open_recording();
    start();
}

void ThreadTrace::end() {
    stop();
    const std::lock_guard lock(mutex_);
    if (recording_ != nullptr) ended_.push_back(recording_);
}

void ThreadTrace::hand_over_recordings() {
    std::unique_lock lock(mutex_);
    const auto ended = std::exchange(ended_, {});
    lock.unlock();
    for (const auto& recording : ended) {
        std::string trace = recording->hand_over();
        if (!trace.empty()) call_back(trace, service_.data);
    }
}

// Their own locks may be held for ever, but nothing takes those again.
void ThreadTrace::forget_recordings_in_child() {
    std::construct_at(&mutex_);
    std::construct_at(&ended_);
    std::construct_at(&recording_);
    open_recording();
}

void ThreadTrace::call_back(std::string& trace, rocprofiler_user_data_t user_data) const {
    tool_.callbacks.pass([&] {
        service_.on_data({number(service_.agent)}, 0, trace.data(), trace.size(), user_data);
    });
}

namespace {

using Service = ThreadTrace::Service;

constexpr std::uint64_t smallest_buffer_bytes = 1 << 20;
constexpr std::uint64_t largest_buffer_bytes = std::uint64_t{16} << 30;

// False if it is not valid. Those that choose a part of AMD's hardware are only checked.
bool apply(const rocprofiler_thread_trace_parameter_t& parameter, Service& service) {
    const std::uint64_t value = parameter.value;
    switch (parameter.type) {
        case ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU:
        case ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT:
            return value <= 15;
        case ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK:
            return value != 0;
        case ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE:
            service.buffer_bytes = value;
            return value >= smallest_buffer_bytes && value <= largest_buffer_bytes;
        case ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER:
            runtime::warn("a thread trace has no counters in it; use dispatch counting beside it");
            return true;
        case ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL:
            return true;
        case ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL:
            service.serializes_all = value != 0;
            return value == 0 || !service.is_for_device();
        default:
            return false;
    }
}

Status configure(rocprofiler_context_id_t context_id, rocprofiler_agent_id_t agent_id,
                 const rocprofiler_thread_trace_parameter_t* parameters, std::size_t count,
                 Service service, bool is_for_device) {
    return counting_entry([&] {
        if (client_being_set_up() == nullptr) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        if (!context->counting().can_trace(is_for_device)) {
            return ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID;
        }
        if (service.on_data == nullptr || service.is_for_device() != is_for_device ||
            (parameters == nullptr && count > 0)) {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
        for (const auto& parameter : std::span(parameters, count)) {
            if (!apply(parameter, service)) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
        service.agent = known_agent(agent_id);
        counters::prepare_probe(service.agent, counters::Probe::thread_trace);
        return context->counting().add_thread_trace(service);
    });
}

}  // namespace

extern "C" Status rocprofiler_configure_dispatch_thread_trace_service(
    rocprofiler_context_id_t context_id, rocprofiler_agent_id_t agent_id,
    rocprofiler_thread_trace_parameter_t* parameters, size_t num_parameters,
    rocprofiler_thread_trace_dispatch_callback_t dispatch_callback,
    rocprofiler_thread_trace_shader_data_callback_t shader_callback, void* callback_userdata) {
    const Service service{.choose = dispatch_callback,
                          .on_data = shader_callback,
                          .data = {.ptr = callback_userdata}};
    return configure(context_id, agent_id, parameters, num_parameters, service, false);
}

extern "C" Status rocprofiler_configure_device_thread_trace_service(
    rocprofiler_context_id_t context_id, rocprofiler_agent_id_t agent_id,
    rocprofiler_thread_trace_parameter_t* parameters, size_t num_parameters,
    rocprofiler_thread_trace_shader_data_callback_t shader_callback,
    rocprofiler_user_data_t callback_userdata) {
    const Service service{.on_data = shader_callback, .data = callback_userdata};
    return configure(context_id, agent_id, parameters, num_parameters, service, true);
}

}  // namespace warpwave::sdk
