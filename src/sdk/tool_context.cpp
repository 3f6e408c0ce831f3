#include "sdk/tool_context.hpp"

#include <rocprofiler-sdk/context.h>

#include "sdk/life_cycle.hpp"

namespace warpwave::sdk {

void ToolContext::subscribe() {
    for (const Feed& feed : feeds) {
        const CallbackService* const callback = services_.callbacks[feed.callback].get();
        const BufferService* const buffer = services_.buffers[feed.buffer].get();
        const BufferService* const detailed = services_.buffers[feed.buffer_with_arguments].get();
        if (callback == nullptr && buffer == nullptr && detailed == nullptr) continue;
        // Only calls are chosen before they happen: a copy's direction may be known only later.
        const bool has_calls = number(feed.topic) < runtime::call_topic_count;
        context_.subscribe(feed.topic, [=](const records::Operation& call) {
            return !has_calls || (callback != nullptr && callback->operations[call.id]) ||
                   (buffer != nullptr && buffer->operations[call.id]) ||
                   (detailed != nullptr && detailed->operations[call.id]);
        });
    }
    // For the external ids of counted kernels, and the threads that deliver their results.
    if (counting_.follows_kernels()) context_.subscribe(runtime::Topic::kernels);
}

Status ToolContext::start() {
    const std::lock_guard lock(counting_.mutex());
    const Status status = counting_.start();
    if (status != ROCPROFILER_STATUS_SUCCESS && status != ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED) {
        stop();
    }
    if (counting_.is_active()) context_.start();
    return status;
}

bool ToolContext::stop() {
    const std::lock_guard lock(counting_.mutex());
    counting_.stop();
    return context_.stop();
}

bool ToolContext::hears_code_objects() const {
    return is_active() &&
           services_.callbacks[ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT].get() != nullptr;
}

std::vector<ToolContext*> contexts_of(const Client& client) {
    std::vector<ToolContext*> owned;
    contexts.for_each([&](ToolContext& context) {
        if (&context.client() == &client) owned.push_back(&context);
    });
    return owned;
}

extern "C" Status rocprofiler_create_context(rocprofiler_context_id_t* context_id) {
    return entry([&] {
        if (context_id == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        if (context_id->handle != 0) return ROCPROFILER_STATUS_ERROR_CONTEXT_ID_NOT_ZERO;
        Client* const client = client_being_set_up();
        if (client == nullptr) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        *context_id = contexts.add(*client).id();
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

extern "C" Status rocprofiler_start_context(rocprofiler_context_id_t context_id) {
    return entry([&] {
        ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        if (context->client().is_leaving) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        const Status status = context->start();
        if (!context->client().is_leaving) return status;
        context->stop();  // another thread has begun to finalize the tool
        return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
    });
}

extern "C" Status rocprofiler_stop_context(rocprofiler_context_id_t context_id) {
    return entry([&] {
        ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        const bool was_active = context->stop();
        if (was_active) {
            context->counting().drain();
            context->counting().hand_over_traces();
        }
        const bool succeeds = was_active || finalization() == Progress::done;
        return succeeds ? ROCPROFILER_STATUS_SUCCESS : ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
    });
}

extern "C" Status rocprofiler_context_is_active(rocprofiler_context_id_t context_id, int* status) {
    if (status == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    const ToolContext* const context = contexts.find(context_id.handle);
    *status = context != nullptr && context->is_active() ? 1 : 0;
    return context != nullptr ? ROCPROFILER_STATUS_SUCCESS
                              : ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
}

extern "C" Status rocprofiler_context_is_valid(rocprofiler_context_id_t context_id, int* status) {
    if (status == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    *status = contexts.find(context_id.handle) != nullptr ? 1 : 0;
    return *status != 0 ? ROCPROFILER_STATUS_SUCCESS : ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
}

}  // namespace warpwave::sdk
