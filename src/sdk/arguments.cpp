// The C functions that visit the arguments of a call.

#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/callback_tracing.h>

#include <cstddef>

#include "sdk/api_table.hpp"
#include "sdk/argument_text.hpp"
#include "sdk/iteration.hpp"

namespace warpwave::sdk {
namespace {

// The arguments follow the size field in every payload.
constexpr std::size_t payload_arguments_offset = sizeof(std::uint64_t);

// The _EXT records differ only from their arguments on.
using ExtRecord = rocprofiler_buffer_tracing_hip_api_ext_record_t;
static_assert(offsetof(rocprofiler_buffer_tracing_rocdecode_api_ext_record_t, args) ==
              offsetof(ExtRecord, args));

bool has_callback_arguments(const Kind* kind) {
    return kind != nullptr && kind->api != 0 &&
           kind->api != ROCPROFILER_CALLBACK_TRACING_RCCL_API &&
           kind->api != ROCPROFILER_CALLBACK_TRACING_ROCJPEG_API;
}

bool has_record_arguments(const rocprofiler_record_header_t& header) {
    return header.category == ROCPROFILER_BUFFER_CATEGORY_TRACING &&
           (header.kind == ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT ||
            header.kind == ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT ||
            header.kind == ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT);
}

int pointer_depth(const Parameter& parameter) {
    return parameter.stars + (parameter.value.form == Form::pointer ? 1 : 0);
}

// Calls visit(index, parameter, address) until it returns other than 0.
template <typename Visit>
rocprofiler_status_t visit_arguments(unsigned api, int operation, const std::byte* arguments,
                                     const Visit& visit) {
    if (function_name(api, operation) == nullptr) {
        return ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND;
    }
    return run_iteration([&] {
        std::uint32_t index = 0;
        for (const Parameter& parameter : parameters_of(api, operation)) {
            if (visit(index++, parameter, arguments + parameter.offset) != 0) break;
        }
    });
}

}  // namespace
}  // namespace warpwave::sdk

using namespace warpwave::sdk;

rocprofiler_status_t rocprofiler_iterate_callback_tracing_kind_operation_args(
    rocprofiler_callback_tracing_record_t record,
    rocprofiler_callback_tracing_operation_args_cb_t callback, int32_t max_dereference_count,
    void* user_data) {
    if (callback == nullptr || record.kind == ROCPROFILER_CALLBACK_TRACING_NONE) {
        return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    }
    if (!has_callback_arguments(find_kind(callback_kinds(), record.kind))) {
        return ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED;
    }
    if (record.payload == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;

    const auto visit = [&](uint32_t index, const Parameter& parameter, const std::byte* address) {
        const ArgumentText printed = print_argument(parameter, address, max_dereference_count);
        return callback(record.kind, record.operation, index, address, pointer_depth(parameter),
                        parameter.type(), parameter.name(), printed.text.c_str(),
                        printed.dereferences, user_data);
    };
    const auto* payload = static_cast<const std::byte*>(record.payload);
    return visit_arguments(record.kind, record.operation, payload + payload_arguments_offset,
                           visit);
}

rocprofiler_status_t rocprofiler_iterate_buffer_tracing_record_args(
    rocprofiler_record_header_t record, rocprofiler_buffer_tracing_operation_args_cb_t callback,
    void* user_data) {
    if (callback == nullptr || record.kind == ROCPROFILER_BUFFER_TRACING_NONE) {
        return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    }
    if (!has_record_arguments(record)) return ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED;
    if (record.payload == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;

    const auto kind = static_cast<rocprofiler_buffer_tracing_kind_t>(record.kind);
    const int operation = static_cast<const ExtRecord*>(record.payload)->operation;
    const auto visit = [&](uint32_t index, const Parameter& parameter, const std::byte* address) {
        // The call is over, and what it pointed to is gone. Only a string can have been kept.
        const bool is_string = parameter.stars == 1 && parameter.value.form == Form::character;
        const ArgumentText printed = print_argument(parameter, address, is_string ? 1 : 0);
        return callback(kind, operation, index, address, pointer_depth(parameter), parameter.type(),
                        parameter.name(), printed.text.c_str(), user_data);
    };
    const auto* payload = static_cast<const std::byte*>(record.payload);
    return visit_arguments(find_kind(buffer_kinds(), kind)->api, operation,
                           payload + offsetof(ExtRecord, args), visit);
}
