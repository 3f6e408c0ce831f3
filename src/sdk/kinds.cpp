#include "sdk/kinds.hpp"

#include <rocprofiler-sdk/external_correlation.h>
#include <warpwave/tracing.h>

#include <algorithm>

#include "sdk/api_table.hpp"
#include "sdk/operations.hpp"

namespace warpwave::sdk {
namespace {

// clang-format off
#define PLAIN(family, name) {ROCPROFILER_##family##_##name, #name}
#define EVENTS(family, name, list) {ROCPROFILER_##family##_##name, #name, 0, operations::list}
#define API(family, name) \
    {ROCPROFILER_##family##_##name, #name, ROCPROFILER_CALLBACK_TRACING_##name}
#define WITH_ARGUMENTS(family, name) \
    {ROCPROFILER_##family##_##name##_EXT, #name "_EXT", ROCPROFILER_CALLBACK_TRACING_##name}
#define OUR_API(family, name) {WARPWAVE_##family##_##name, #name, WARPWAVE_CALLBACK_TRACING_##name}

constexpr Kind callback_table[] = {
    PLAIN(CALLBACK_TRACING, NONE),
    API(CALLBACK_TRACING, HSA_CORE_API),
    API(CALLBACK_TRACING, HSA_AMD_EXT_API),
    API(CALLBACK_TRACING, HSA_IMAGE_EXT_API),
    API(CALLBACK_TRACING, HSA_FINALIZE_EXT_API),
    API(CALLBACK_TRACING, HIP_RUNTIME_API),
    API(CALLBACK_TRACING, HIP_COMPILER_API),
    API(CALLBACK_TRACING, MARKER_CORE_API),
    API(CALLBACK_TRACING, MARKER_CONTROL_API),
    API(CALLBACK_TRACING, MARKER_NAME_API),
    EVENTS(CALLBACK_TRACING, CODE_OBJECT, code_object),
    EVENTS(CALLBACK_TRACING, SCRATCH_MEMORY, scratch_memory),
    EVENTS(CALLBACK_TRACING, KERNEL_DISPATCH, kernel_dispatch),
    EVENTS(CALLBACK_TRACING, MEMORY_COPY, memory_copy),
    API(CALLBACK_TRACING, RCCL_API),
    API(CALLBACK_TRACING, OMPT),
    EVENTS(CALLBACK_TRACING, MEMORY_ALLOCATION, memory_allocation),
    EVENTS(CALLBACK_TRACING, RUNTIME_INITIALIZATION, runtime_initialization),
    API(CALLBACK_TRACING, ROCDECODE_API),
    API(CALLBACK_TRACING, ROCJPEG_API),
    EVENTS(CALLBACK_TRACING, HIP_STREAM, hip_stream),
    API(CALLBACK_TRACING, MARKER_CORE_RANGE_API),
    OUR_API(CALLBACK_TRACING, OPENCL_API),
    OUR_API(CALLBACK_TRACING, CUDA_RUNTIME_API),
    OUR_API(CALLBACK_TRACING, CUDA_DRIVER_API),
    EVENTS(CALLBACK_TRACING, KERNEL_REPLAY, kernel_replay),
};

constexpr Kind buffer_table[] = {
    PLAIN(BUFFER_TRACING, NONE),
    API(BUFFER_TRACING, HSA_CORE_API),
    API(BUFFER_TRACING, HSA_AMD_EXT_API),
    API(BUFFER_TRACING, HSA_IMAGE_EXT_API),
    API(BUFFER_TRACING, HSA_FINALIZE_EXT_API),
    API(BUFFER_TRACING, HIP_RUNTIME_API),
    API(BUFFER_TRACING, HIP_COMPILER_API),
    API(BUFFER_TRACING, MARKER_CORE_API),
    API(BUFFER_TRACING, MARKER_CONTROL_API),
    API(BUFFER_TRACING, MARKER_NAME_API),
    EVENTS(BUFFER_TRACING, MEMORY_COPY, memory_copy),
    EVENTS(BUFFER_TRACING, KERNEL_DISPATCH, kernel_dispatch),
    EVENTS(BUFFER_TRACING, SCRATCH_MEMORY, scratch_memory),
    PLAIN(BUFFER_TRACING, CORRELATION_ID_RETIREMENT),
    API(BUFFER_TRACING, RCCL_API),
    API(BUFFER_TRACING, OMPT),
    EVENTS(BUFFER_TRACING, MEMORY_ALLOCATION, memory_allocation),
    EVENTS(BUFFER_TRACING, RUNTIME_INITIALIZATION, runtime_initialization),
    API(BUFFER_TRACING, ROCDECODE_API),
    API(BUFFER_TRACING, ROCJPEG_API),
    EVENTS(BUFFER_TRACING, HIP_STREAM, hip_stream),
    WITH_ARGUMENTS(BUFFER_TRACING, HIP_RUNTIME_API),
    WITH_ARGUMENTS(BUFFER_TRACING, HIP_COMPILER_API),
    WITH_ARGUMENTS(BUFFER_TRACING, ROCDECODE_API),
    EVENTS(BUFFER_TRACING, KFD_EVENT_PAGE_MIGRATE, kfd_event_page_migrate),
    EVENTS(BUFFER_TRACING, KFD_EVENT_PAGE_FAULT, kfd_event_page_fault),
    EVENTS(BUFFER_TRACING, KFD_EVENT_QUEUE, kfd_event_queue),
    EVENTS(BUFFER_TRACING, KFD_EVENT_UNMAP_FROM_GPU, kfd_event_unmap_from_gpu),
    EVENTS(BUFFER_TRACING, KFD_EVENT_DROPPED_EVENTS, kfd_event_dropped_events),
    EVENTS(BUFFER_TRACING, KFD_PAGE_MIGRATE, kfd_page_migrate),
    EVENTS(BUFFER_TRACING, KFD_PAGE_FAULT, kfd_page_fault),
    EVENTS(BUFFER_TRACING, KFD_QUEUE, kfd_queue),
    API(BUFFER_TRACING, MARKER_CORE_RANGE_API),
    OUR_API(BUFFER_TRACING, OPENCL_API),
    OUR_API(BUFFER_TRACING, CUDA_RUNTIME_API),
    OUR_API(BUFFER_TRACING, CUDA_DRIVER_API),
};

constexpr Kind request_table[] = {
    PLAIN(EXTERNAL_CORRELATION_REQUEST, NONE),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, HSA_CORE_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, HSA_AMD_EXT_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, HSA_IMAGE_EXT_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, HSA_FINALIZE_EXT_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, HIP_RUNTIME_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, HIP_COMPILER_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, MARKER_CORE_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, MARKER_CONTROL_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, MARKER_NAME_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, MEMORY_COPY),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, KERNEL_DISPATCH),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, SCRATCH_MEMORY),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, RCCL_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, OMPT),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, MEMORY_ALLOCATION),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, ROCDECODE_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, ROCJPEG_API),
    PLAIN(EXTERNAL_CORRELATION_REQUEST, MARKER_CORE_RANGE_API),
    OUR_API(EXTERNAL_CORRELATION_REQUEST, OPENCL_API),
    OUR_API(EXTERNAL_CORRELATION_REQUEST, CUDA_RUNTIME_API),
    OUR_API(EXTERNAL_CORRELATION_REQUEST, CUDA_DRIVER_API),
};
// clang-format on

bool is_among(std::span<const Kind> kinds, unsigned number) {
    return number != 0 && find_kind(kinds, number) != nullptr;
}

}  // namespace

const char* Kind::operation_name(int operation) const {
    if (api != 0) return function_name(api, operation);
    const auto found = std::find_if(operations.begin(), operations.end(),
                                    [=](const auto& named) { return named.number == operation; });
    return found != operations.end() ? found->name : nullptr;
}

std::optional<int> Kind::operation_after(int operation) const {
    if (api != 0) return function_after(api, operation);
    const auto found = std::find_if(operations.begin(), operations.end(),
                                    [=](const auto& named) { return named.number > operation; });
    return found != operations.end() ? std::optional(found->number) : std::nullopt;
}

std::span<const Kind> callback_kinds() { return callback_table; }
std::span<const Kind> buffer_kinds() { return buffer_table; }
std::span<const Kind> request_kinds() { return request_table; }

const Kind* find_kind(std::span<const Kind> kinds, unsigned number) {
    const auto found = std::find_if(kinds.begin(), kinds.end(),
                                    [=](const Kind& kind) { return kind.number == number; });
    return found != kinds.end() ? &*found : nullptr;
}

bool is_callback_kind(unsigned number) { return is_among(callback_table, number); }
bool is_buffer_kind(unsigned number) { return is_among(buffer_table, number); }
bool is_request_kind(unsigned number) { return is_among(request_table, number); }

}  // namespace warpwave::sdk
