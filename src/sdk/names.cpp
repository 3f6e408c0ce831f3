// The C functions that name and list kinds and operations.

#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/callback_tracing.h>
#include <rocprofiler-sdk/external_correlation.h>
#include <rocprofiler-sdk/intercept_table.h>
#include <warpwave/tracing.h>

#include <cstdint>
#include <cstring>

#include "sdk/iteration.hpp"
#include "sdk/kinds.hpp"

namespace warpwave::sdk {
namespace {

rocprofiler_status_t give(const char* text, const char** name, std::uint64_t* name_len) {
    if (name != nullptr) *name = text;
    if (name_len != nullptr) *name_len = std::strlen(text);
    return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t check_has_operations(const Kind* kind) {
    if (kind == nullptr) return ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND;
    if (kind->number == 0) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    if (!kind->has_operations()) return ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED;
    return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t query_kind(const Kind* kind, const char** name, std::uint64_t* name_len) {
    if (kind == nullptr) return ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND;
    return give(kind->name, name, name_len);
}

rocprofiler_status_t query_operation(const Kind* kind, int operation, const char** name,
                                     std::uint64_t* name_len) {
    if (const rocprofiler_status_t error = check_has_operations(kind)) return error;
    const char* text = kind->operation_name(operation);
    if (text == nullptr) return ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND;
    return give(text, name, name_len);
}

template <typename KindNumber>
rocprofiler_status_t iterate_kinds(std::span<const Kind> kinds, int (*callback)(KindNumber, void*),
                                   void* data) {
    if (callback == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    return run_iteration([&] {
        for (const Kind& kind : kinds) {
            // Tools subscribe to all that is listed, and only one context can replay.
            if (kind.number == WARPWAVE_CALLBACK_TRACING_KERNEL_REPLAY) continue;
            if (callback(static_cast<KindNumber>(kind.number), data) != 0) break;
        }
    });
}

template <typename KindNumber>
rocprofiler_status_t iterate_operations(const Kind* kind, int (*callback)(KindNumber, int, void*),
                                        void* data) {
    if (callback == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    if (const rocprofiler_status_t error = check_has_operations(kind)) return error;
    return run_iteration([&] {
        for (auto next = kind->operation_after(-1); next; next = kind->operation_after(*next)) {
            if (callback(static_cast<KindNumber>(kind->number), *next, data) != 0) break;
        }
    });
}

const char* table_name(unsigned table) {
#define NAME(name)           \
    case ROCPROFILER_##name: \
        return #name

    switch (table) {
        NAME(HSA_TABLE);
        NAME(HIP_RUNTIME_TABLE);
        NAME(HIP_COMPILER_TABLE);
        NAME(MARKER_CORE_TABLE);
        NAME(MARKER_CONTROL_TABLE);
        NAME(MARKER_NAME_TABLE);
        NAME(RCCL_TABLE);
        NAME(ROCDECODE_TABLE);
        NAME(ROCJPEG_TABLE);
        default:
            return nullptr;
    }
}

}  // namespace
}  // namespace warpwave::sdk

using namespace warpwave::sdk;

rocprofiler_status_t rocprofiler_query_callback_tracing_kind_name(
    rocprofiler_callback_tracing_kind_t kind, const char** name, uint64_t* name_len) {
    return query_kind(find_kind(callback_kinds(), kind), name, name_len);
}

rocprofiler_status_t rocprofiler_query_buffer_tracing_kind_name(
    rocprofiler_buffer_tracing_kind_t kind, const char** name, uint64_t* name_len) {
    return query_kind(find_kind(buffer_kinds(), kind), name, name_len);
}

rocprofiler_status_t rocprofiler_query_external_correlation_id_request_kind_name(
    rocprofiler_external_correlation_id_request_kind_t kind, const char** name,
    uint64_t* name_len) {
    return query_kind(find_kind(request_kinds(), kind), name, name_len);
}

rocprofiler_status_t rocprofiler_query_callback_tracing_kind_operation_name(
    rocprofiler_callback_tracing_kind_t kind, rocprofiler_tracing_operation_t operation,
    const char** name, uint64_t* name_len) {
    return query_operation(find_kind(callback_kinds(), kind), operation, name, name_len);
}

rocprofiler_status_t rocprofiler_query_buffer_tracing_kind_operation_name(
    rocprofiler_buffer_tracing_kind_t kind, rocprofiler_tracing_operation_t operation,
    const char** name, uint64_t* name_len) {
    return query_operation(find_kind(buffer_kinds(), kind), operation, name, name_len);
}

rocprofiler_status_t rocprofiler_iterate_callback_tracing_kinds(
    rocprofiler_callback_tracing_kind_cb_t callback, void* data) {
    return iterate_kinds(callback_kinds(), callback, data);
}

rocprofiler_status_t rocprofiler_iterate_buffer_tracing_kinds(
    rocprofiler_buffer_tracing_kind_cb_t callback, void* data) {
    return iterate_kinds(buffer_kinds(), callback, data);
}

rocprofiler_status_t rocprofiler_iterate_callback_tracing_kind_operations(
    rocprofiler_callback_tracing_kind_t kind,
    rocprofiler_callback_tracing_kind_operation_cb_t callback, void* data) {
    return iterate_operations(find_kind(callback_kinds(), kind), callback, data);
}

rocprofiler_status_t rocprofiler_iterate_buffer_tracing_kind_operations(
    rocprofiler_buffer_tracing_kind_t kind, rocprofiler_buffer_tracing_kind_operation_cb_t callback,
    void* data) {
    return iterate_operations(find_kind(buffer_kinds(), kind), callback, data);
}

rocprofiler_status_t rocprofiler_query_intercept_table_name(rocprofiler_intercept_table_t kind,
                                                            const char** name, uint64_t* name_len) {
    const char* text = table_name(kind);
    if (text == nullptr) return ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND;
    return give(text, name, name_len);
}
