// The version, the time and the thread.
#include <rocprofiler-sdk/rocprofiler.h>

#include "runtime/thread_state.hpp"
#include "sdk/entry.hpp"

namespace warpwave::sdk {
namespace {

template <typename Value>
Status answer(Value* out, Value value) {
    if (out == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    *out = value;
    return ROCPROFILER_STATUS_SUCCESS;
}

}  // namespace

extern "C" Status rocprofiler_get_version(uint32_t* major, uint32_t* minor, uint32_t* patch) {
    if (major != nullptr) *major = ROCPROFILER_VERSION_MAJOR;
    if (minor != nullptr) *minor = ROCPROFILER_VERSION_MINOR;
    if (patch != nullptr) *patch = ROCPROFILER_VERSION_PATCH;
    return ROCPROFILER_STATUS_SUCCESS;
}

extern "C" Status rocprofiler_get_version_triplet(rocprofiler_version_triplet_t* info) {
    return answer(
        info, {ROCPROFILER_VERSION_MAJOR, ROCPROFILER_VERSION_MINOR, ROCPROFILER_VERSION_PATCH});
}

extern "C" Status rocprofiler_get_timestamp(rocprofiler_timestamp_t* ts) {
    return answer(ts, boottime_ns());
}

extern "C" Status rocprofiler_get_thread_id(rocprofiler_thread_id_t* tid) {
    return answer<rocprofiler_thread_id_t>(tid, number(runtime::current_thread()));
}

}  // namespace warpwave::sdk
