// The functions with which a tool configures tracing and external correlation ids.
#include <rocprofiler-sdk/buffer_tracing.h>

#include <optional>
#include <span>

#include "runtime/definitions.hpp"
#include "sdk/kernel_replay.hpp"
#include "sdk/kinds.hpp"
#include "sdk/life_cycle.hpp"
#include "sdk/tool_context.hpp"

namespace warpwave::sdk {
namespace {

// Ids beyond the known ones are accepted, as a tool built with newer headers may name them.
std::optional<Operations> to_filter(unsigned kind,
                                    const rocprofiler_tracing_operation_t* operations,
                                    std::size_t count) {
    if (count == 0) return Operations().set();
    const int width = kind >= WARPWAVE_CALLBACK_TRACING_OPENCL_API ? runtime::max_operations : 512;
    Operations filter;
    for (const int operation : std::span(operations, count)) {
        if (operation < 0 || operation >= width) return std::nullopt;
        filter.set(operation);
    }
    return filter;
}

template <typename Service>
Status add_tracing(ToolContext& context, std::array<Slot<Service>, kind_limit>& slots,
                   unsigned kind, const rocprofiler_tracing_operation_t* operations,
                   std::size_t count, Service service) {
    if (slots[kind].get() != nullptr) return ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED;
    if (operations == nullptr && count > 0) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    const auto filter = to_filter(kind, operations, count);
    if (!filter) return ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND;
    service.operations = *filter;
    if (!slots[kind].set(service)) return ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED;
    context.subscribe();
    return ROCPROFILER_STATUS_SUCCESS;
}

Status change_stack(rocprofiler_context_id_t context_id, rocprofiler_thread_id_t thread,
                    const auto& change) {
    return entry([&] {
        if (thread == 0) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        change(context->external_ids());
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

}  // namespace

extern "C" Status rocprofiler_configure_callback_tracing_service(
    rocprofiler_context_id_t context_id, rocprofiler_callback_tracing_kind_t kind,
    const rocprofiler_tracing_operation_t* operations, size_t operations_count,
    rocprofiler_callback_tracing_cb_t callback, void* callback_args) {
    return entry([&] {
        if (client_being_set_up() == nullptr) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        if (!is_callback_kind(kind)) return ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND;
        if (callback == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        const bool replays = kind == WARPWAVE_CALLBACK_TRACING_KERNEL_REPLAY;
        if (replays && has_replay_service()) {
            return ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED;
        }
        const Status status = add_tracing(*context, context->services().callbacks, kind, operations,
                                          operations_count, {{}, callback, callback_args});
        if (replays && status == ROCPROFILER_STATUS_SUCCESS) add_replay_service(*context);
        return status;
    });
}

extern "C" Status rocprofiler_configure_buffer_tracing_service(
    rocprofiler_context_id_t context_id, rocprofiler_buffer_tracing_kind_t kind,
    const rocprofiler_tracing_operation_t* operations, size_t operations_count,
    rocprofiler_buffer_id_t buffer_id) {
    return entry([&] {
        if (client_being_set_up() == nullptr) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        Buffer* const buffer = find_buffer(buffer_id);
        if (buffer == nullptr) return ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND;
        if (!is_buffer_kind(kind)) return ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND;
        // It succeeds, so that a tool which asks for every kind still starts.
        if (kind >= ROCPROFILER_BUFFER_TRACING_KFD_EVENT_PAGE_MIGRATE &&
            kind <= ROCPROFILER_BUFFER_TRACING_KFD_QUEUE) {
            runtime::warn("the KFD kinds will have no records: AMD's kernel driver is not traced");
        }
        if (kind == ROCPROFILER_BUFFER_TRACING_HIP_STREAM)
            runtime::warn("HIP_STREAM will have no records in a buffer: it has only callbacks");
        return add_tracing(*context, context->services().buffers, kind, operations,
                           operations_count, {{}, buffer});
    });
}

extern "C" Status rocprofiler_configure_external_correlation_id_request_service(
    rocprofiler_context_id_t context_id,
    const rocprofiler_external_correlation_id_request_kind_t* kinds, size_t kinds_count,
    rocprofiler_external_correlation_id_request_cb_t callback, void* callback_args) {
    return entry([&] {
        ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        if (callback == nullptr || (kinds != nullptr && kinds_count == 0)) {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
        Slot<RequestService>& slot = context->services().request;
        if (slot.get() != nullptr) return ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED;
        RequestService service{{}, callback, callback_args};
        if (kinds == nullptr) service.kinds.set();
        for (const auto kind : std::span(kinds, kinds != nullptr ? kinds_count : 0)) {
            if (!is_request_kind(kind)) return ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND;
            service.kinds.set(kind);
        }
        if (!slot.set(service)) return ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED;
        context->subscribe();
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

extern "C" Status rocprofiler_push_external_correlation_id(
    rocprofiler_context_id_t context, rocprofiler_thread_id_t tid,
    rocprofiler_user_data_t external_correlation_id) {
    return change_stack(context, tid,
                        [&](ExternalIds& ids) { ids.push(tid, external_correlation_id.value); });
}

extern "C" Status rocprofiler_pop_external_correlation_id(
    rocprofiler_context_id_t context, rocprofiler_thread_id_t tid,
    rocprofiler_user_data_t* external_correlation_id) {
    return change_stack(context, tid, [&](ExternalIds& ids) {
        const std::uint64_t id = ids.pop(tid);
        if (external_correlation_id != nullptr) external_correlation_id->value = id;
    });
}

}  // namespace warpwave::sdk
