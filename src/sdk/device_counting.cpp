#include "sdk/device_counting.hpp"

#include <rocprofiler-sdk/spm.h>

#include <algorithm>
#include <utility>

#include "sdk/device_run.hpp"
#include "sdk/life_cycle.hpp"
#include "sdk/refusals.hpp"
#include "sdk/threads.hpp"
#include "sdk/tool_context.hpp"

namespace warpwave::sdk {
namespace {

// What the tool's callback on this thread is choosing.
struct Choice {
    const ToolContext& context;
    const DeviceService& service;
    ToolConfig config;
};
constinit thread_local Choice* choice = nullptr;

Status set_config(rocprofiler_context_id_t context_id, rocprofiler_counter_config_id_t config_id) {
    return entry([&] {
        const ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID;
        ToolConfig config = find_config(config_id);
        if (config.config == nullptr) return ROCPROFILER_STATUS_ERROR_PROFILE_NOT_FOUND;
        if (choice == nullptr || &choice->context != context) {
            return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        }
        const DeviceService& service = choice->service;
        if (config.config->agent() != service.agent) return ROCPROFILER_STATUS_ERROR_AGENT_MISMATCH;
        if (!service.is_streamed) config.interval_ns = 0;
        if (service.is_streamed && config.interval_ns == 0) {
            return ROCPROFILER_STATUS_ERROR_PROFILE_NOT_FOUND;
        }
        choice->config = std::move(config);
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

// `describe` gives the service, less its buffer.
Status configure(rocprofiler_context_id_t context_id, rocprofiler_buffer_id_t buffer_id,
                 const auto& describe) {
    return counting_entry([&] {
        ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID;
        DeviceService service = describe();
        service.buffer = find_buffer(buffer_id);
        if (service.buffer == nullptr && (buffer_id.handle != 0 || service.is_streamed)) {
            return ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND;
        }
        if (service.choose == nullptr && service.fixed_config.config == nullptr) {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
        return context->counting().add_device_service(service);
    });
}

Status sample_now(const DeviceRuns& runs, rocprofiler_user_data_t user_data,
                  rocprofiler_counter_record_t* output, std::size_t* count) {
    std::size_t needed = 0;
    for (const auto& run : runs) needed += run->value_count();
    const bool has_room = output == nullptr || *count >= needed;
    if (count != nullptr) *count = needed;
    if (!has_room) return ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES;
    for (const auto& run : runs) {
        const CounterRecords records = run->sample(user_data);
        if (output != nullptr) output = std::ranges::copy(records, output).out;
    }
    return ROCPROFILER_STATUS_SUCCESS;
}

Status sample(ToolCounting& counting, rocprofiler_user_data_t user_data, bool is_async,
              rocprofiler_counter_record_t* output, std::size_t* count) {
    std::unique_lock no_stop(counting.mutex());
    if (!counting.is_active()) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED;
    const std::optional<DeviceRuns> runs = counting.sampled_runs();
    no_stop.unlock();
    if (!runs) return ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID;
    for (const auto& run : *runs) {
        if (!run->begin()) return ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED;
    }
    const std::unique_lock lock(counting.sampling_mutex(), std::try_to_lock);
    if (!lock) return ROCPROFILER_STATUS_ERROR_CONTEXT_ERROR;
    if (!is_async) return sample_now(*runs, user_data, output, count);
    keep_pace_with_completions();
    post_completion([runs = *runs, user_data] {
        counting_entry([&] { return sample_now(runs, user_data, nullptr, nullptr); });
    });
    return ROCPROFILER_STATUS_SUCCESS;
}

}  // namespace

ToolConfig DeviceService::config_for(ToolContext& context) const {
    if (choose == nullptr) return fixed_config;
    Choice own{context, *this};
    Choice* const outer = std::exchange(choice, &own);
    context.client().callbacks.pass(
        [&] { choose(context.id(), {number(agent)}, set_config, data); });
    choice = outer;
    return own.config;
}

extern "C" Status rocprofiler_configure_device_counting_service(
    rocprofiler_context_id_t context_id, rocprofiler_buffer_id_t buffer_id,
    rocprofiler_agent_id_t agent_id, rocprofiler_device_counting_service_cb_t cb, void* user_data) {
    return configure(context_id, buffer_id, [&] {
        return DeviceService{.agent = known_agent(agent_id), .choose = cb, .data = user_data};
    });
}

extern "C" Status rocprofiler_configure_spm_device_counting_service(
    rocprofiler_context_id_t context_id, rocprofiler_buffer_id_t buffer_id,
    rocprofiler_agent_id_t agent_id, rocprofiler_device_counting_service_cb_t cb, void* user_data) {
    return configure(context_id, buffer_id, [&] {
        return DeviceService{
            .agent = known_agent(agent_id), .is_streamed = true, .choose = cb, .data = user_data};
    });
}

extern "C" Status rocprofiler_configure_spm_service(rocprofiler_context_id_t context_id,
                                                    rocprofiler_buffer_id_t buffer_id,
                                                    rocprofiler_counter_config_id_t counter_config,
                                                    uint64_t interval) {
    const auto config = find_config(counter_config).config;
    if (config == nullptr) return ROCPROFILER_STATUS_ERROR_PROFILE_NOT_FOUND;
    return configure(context_id, buffer_id, [&] {
        const AgentId agent = config->agent();
        return DeviceService{.agent = agent,
                             .is_streamed = true,
                             .fixed_config = {config, checked_interval_ns(agent, interval)}};
    });
}

extern "C" Status rocprofiler_sample_device_counting_service(
    rocprofiler_context_id_t context_id, rocprofiler_user_data_t user_data,
    rocprofiler_counter_flag_t flags, rocprofiler_counter_record_t* output_records,
    size_t* rec_count) {
    return counting_entry([&] {
        if (context_id.handle == 0) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        if (finalization() != Progress::not_begun) return ROCPROFILER_STATUS_ERROR_FINALIZED;
        ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr || !context->is_active()) {
            return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED;
        }
        const bool is_async = flags == ROCPROFILER_COUNTER_FLAG_ASYNC;
        if (output_records != nullptr) {
            if (is_async || rec_count == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
            if (*rec_count == 0) return ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES;
        }
        return sample(context->counting(), user_data, is_async, output_records, rec_count);
    });
}

}  // namespace warpwave::sdk
