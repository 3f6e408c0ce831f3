#include "backends/cuda/snapshot_storage.hpp"

#include <map>
#include <mutex>

#include "backends/cuda/contexts.hpp"
#include "backends/cuda/driver.hpp"
#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/immortal.hpp"

namespace warpwave::cuda {
namespace {

constexpr std::uint64_t freeing_patience_ns = 10 * ns_per_ms;

struct Pools {
    std::mutex mutex;
    std::map<CUdevice, CUmemoryPool> by_device;
};

// A pool outlasts contexts, and is never destroyed: if that happens while a free is pending, the
// driver of CUDA 13.0 uses freed memory in the next cuCtxSynchronize(), and hangs or crashes.
CUmemoryPool pool_of_current_device() {
    CUdevice device = 0;
    check_driver(WARPWAVE_DRIVER(cuCtxGetDevice, &device), "name the GPU");
    auto& [mutex, pools] = immortal<Pools>();
    const std::lock_guard lock(mutex);
    CUmemoryPool& pool = pools[device];
    if (pool != nullptr) return pool;
    const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                    .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
    check_driver(WARPWAVE_DRIVER(cuMemPoolCreate, &pool, &properties), "create a memory pool");
    return pool;
}

// A pool keeps freed memory from the program until a synchronization. That has no bound, and the
// stream may share its channel with a kernel that never ends.
void release_freed_memory(CUstream stream) {
    const auto is_idle = [stream] {
        return WARPWAVE_DRIVER(cuStreamQuery, stream) != CUDA_ERROR_NOT_READY;
    };
    if (wait_for(freeing_patience_ns, is_idle)) WARPWAVE_DRIVER(cuStreamSynchronize, stream);
}

}  // namespace

SnapshotStorage::SnapshotStorage(CUcontext context, std::uint64_t size_bytes)
    : context_(context), stream_(own_stream(context)) {
    CUmemoryPool pool = pool_of_current_device();
    if (WARPWAVE_DRIVER(cuMemAllocFromPoolAsync, &address_, size_bytes, pool, stream_) != 0) {
        throw Error("the GPU has no room for a copy of the program's memory");
    }
}

// Another thread may have begun a capture, which would not otherwise survive these calls.
SnapshotStorage::~SnapshotStorage() {
    const CurrentContext current(context_);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    WARPWAVE_DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    WARPWAVE_DRIVER(cuMemFreeAsync, address_, stream_);
    release_freed_memory(stream_);
    WARPWAVE_DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
}

}  // namespace warpwave::cuda
