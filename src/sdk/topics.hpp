#pragma once

#include <rocprofiler-sdk/external_correlation.h>
#include <warpwave/tracing.h>

#include <algorithm>
#include <array>

#include "runtime/context.hpp"

// Which of the tool API's kinds each of the runtime's topics feeds. Other kinds are silent.
namespace warpwave::sdk {

struct Feed {
    runtime::Topic topic;
    rocprofiler_callback_tracing_kind_t callback;
    rocprofiler_buffer_tracing_kind_t buffer;
    rocprofiler_external_correlation_id_request_kind_t request;
    rocprofiler_buffer_tracing_kind_t buffer_with_arguments;

    constexpr Feed with_arguments(rocprofiler_buffer_tracing_kind_t kind) const {
        return {topic, callback, buffer, request, kind};
    }
};

#define WARPWAVE_FEED(topic, PREFIX, KIND)                                       \
    Feed {                                                                       \
        topic, PREFIX##_CALLBACK_TRACING_##KIND, PREFIX##_BUFFER_TRACING_##KIND, \
            PREFIX##_EXTERNAL_CORRELATION_REQUEST_##KIND                         \
    }

// In the order of the topics.
inline constexpr std::array<Feed, runtime::topic_count> feeds{
    WARPWAVE_FEED(runtime::topic_of(records::Api::opencl), WARPWAVE, OPENCL_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::cuda_runtime), WARPWAVE, CUDA_RUNTIME_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::cuda_driver), WARPWAVE, CUDA_DRIVER_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::hip_runtime), ROCPROFILER, HIP_RUNTIME_API)
        .with_arguments(ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT),
    WARPWAVE_FEED(runtime::topic_of(records::Api::hip_compiler), ROCPROFILER, HIP_COMPILER_API)
        .with_arguments(ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT),
    WARPWAVE_FEED(runtime::topic_of(records::Api::hsa_core), ROCPROFILER, HSA_CORE_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::hsa_amd), ROCPROFILER, HSA_AMD_EXT_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::hsa_image), ROCPROFILER, HSA_IMAGE_EXT_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::hsa_finalizer), ROCPROFILER,
                  HSA_FINALIZE_EXT_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::rccl), ROCPROFILER, RCCL_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::rocdecode), ROCPROFILER, ROCDECODE_API)
        .with_arguments(ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT),
    WARPWAVE_FEED(runtime::topic_of(records::Api::rocjpeg), ROCPROFILER, ROCJPEG_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::marker_core), ROCPROFILER, MARKER_CORE_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::marker_control), ROCPROFILER, MARKER_CONTROL_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::marker_name), ROCPROFILER, MARKER_NAME_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::marker_range), ROCPROFILER,
                  MARKER_CORE_RANGE_API),
    WARPWAVE_FEED(runtime::topic_of(records::Api::openmp), ROCPROFILER, OMPT),
    WARPWAVE_FEED(runtime::Topic::cuda_inner_driver_calls, WARPWAVE, CUDA_DRIVER_API),
    WARPWAVE_FEED(runtime::Topic::kernels, ROCPROFILER, KERNEL_DISPATCH),
    WARPWAVE_FEED(runtime::Topic::copies, ROCPROFILER, MEMORY_COPY),
    WARPWAVE_FEED(runtime::Topic::allocations, ROCPROFILER, MEMORY_ALLOCATION),
    WARPWAVE_FEED(runtime::Topic::scratch_memory, ROCPROFILER, SCRATCH_MEMORY),
    Feed{runtime::Topic::streams, ROCPROFILER_CALLBACK_TRACING_HIP_STREAM},
    Feed{runtime::Topic::code_objects, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT},
    Feed{runtime::Topic::runtime_starts, ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION,
         ROCPROFILER_BUFFER_TRACING_RUNTIME_INITIALIZATION},
    Feed{runtime::Topic::retirements, ROCPROFILER_CALLBACK_TRACING_NONE,
         ROCPROFILER_BUFFER_TRACING_CORRELATION_ID_RETIREMENT},
};

#undef WARPWAVE_FEED

// Every kind, in all three numberings, is below this.
constexpr std::size_t kind_limit = [] {
    std::size_t last = WARPWAVE_CALLBACK_TRACING_KERNEL_REPLAY;
    for (const Feed& feed : feeds)
        last = std::max<std::size_t>({last, feed.callback, feed.buffer, feed.request});
    return last + 1;
}();

constexpr const Feed& feed_of(runtime::Topic topic) { return feeds[number(topic)]; }

static_assert(
    [] {
        for (const Feed& feed : feeds) {
            if (&feed_of(feed.topic) != &feed) return false;
        }
        return true;
    }(),
    "each topic and family needs its row in feeds");

// An API is numbered as its callback kind.
inline const Feed& feed_of(records::Api api) {
    static constexpr auto by_callback_kind = [] {
        std::array<Feed, kind_limit> table{};
        for (const Feed& feed : feeds) table[feed.callback] = feed;
        return table;
    }();
    return by_callback_kind[number(api)];
}

}  // namespace warpwave::sdk
