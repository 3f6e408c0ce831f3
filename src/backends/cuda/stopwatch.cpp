#include "backends/cuda/stopwatch.hpp"

#include "backends/cuda/contexts.hpp"
#include "backends/cuda/driver.hpp"
#include "base/clock.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {

// Whatever fails here shows in finish().
Stopwatch::Stopwatch(CUcontext context, CUstream stream) : context_(context), stream_(stream) {
    for (CUevent* event : {&before_, &after_}) {
        WARPWAVE_DRIVER(cuEventCreate, event, CU_EVENT_DEFAULT);
    }
}

void Stopwatch::start() {
    start_ns_ = boottime_ns();
    WARPWAVE_DRIVER(cuEventRecord, before_, stream_);
}

void Stopwatch::stop() { WARPWAVE_DRIVER(cuEventRecord, after_, stream_); }

void Stopwatch::finish(records::DeviceWork& work) {
    work.start_ns = work.end_ns = start_ns_;
    work.timing = records::Timing::missing;
    if (!is_followed(context_)) return;  // the events have gone with it

    const CurrentContext current(context_);
    float elapsed_ms = 0;
    if (WARPWAVE_DRIVER(cuEventElapsedTime, &elapsed_ms, before_, after_) == CUDA_SUCCESS) {
        work.end_ns += static_cast<std::uint64_t>(static_cast<double>(elapsed_ms) * ns_per_ms);
        work.timing = records::Timing::measured;
    }
    for (CUevent event : {before_, after_}) WARPWAVE_DRIVER(cuEventDestroy_v2, event);
}

OwnRecord::~OwnRecord() {
    if (!is_cancelled_) runtime::guarded([this] { submission_.deliver(what_, boottime_ns()); });
}

}  // namespace warpwave::cuda
