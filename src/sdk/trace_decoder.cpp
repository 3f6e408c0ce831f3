// The decoder's entry points. It is built in, and a trace holds all that it needs of the code, so a
// decoder is no more than the ids of the objects that it has been given.
#include <sys/stat.h>

#include <map>

#include "base/immortal.hpp"
#include "runtime/registry.hpp"
#include "sdk/entry.hpp"
#include "sdk/trace_waves.hpp"

namespace warpwave::sdk {
namespace {

using Handle = rocprofiler_thread_trace_decoder_id_t;
using LoadIds = std::set<std::uint64_t>;

// Guarded by the registry's mutex, which is safe across a fork.
struct Decoders {
    std::uint64_t last_handle = 0;
    std::map<std::uint64_t, LoadIds> by_handle;
};

Status with_decoder(Handle handle, const auto& use) {
    return entry([&] {
        const std::lock_guard lock(runtime::registry().mutex);
        auto& all = immortal<Decoders>().by_handle;
        const auto found = all.find(handle.handle);
        if (found == all.end()) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        return use(found->second) ? ROCPROFILER_STATUS_SUCCESS : ROCPROFILER_STATUS_ERROR;
    });
}

// An empty path leaves the search to the library.
bool names_folder(const char* path) {
    const ErrnoGuard errno_guard;
    struct stat status {};
    return path != nullptr && (*path == 0 || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)));
}

}  // namespace

extern "C" {

Status rocprofiler_thread_trace_decoder_create(Handle* handle, const char* path) {
    return entry([&] {
        if (!names_folder(path)) return ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE;
        if (handle == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        const std::lock_guard lock(runtime::registry().mutex);
        auto& decoders = immortal<Decoders>();
        decoders.by_handle.try_emplace(++decoders.last_handle);
        *handle = {decoders.last_handle};
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

void rocprofiler_thread_trace_decoder_destroy(Handle handle) {
    with_decoder(handle, [&](const LoadIds& /*loaded*/) {
        return immortal<Decoders>().by_handle.erase(handle.handle) > 0;
    });
}

Status rocprofiler_thread_trace_decoder_codeobj_load(Handle handle, uint64_t load_id,
                                                     uint64_t /*load_addr*/, uint64_t /*load_size*/,
                                                     const void* data, uint64_t size) {
    return with_decoder(handle, [&](LoadIds& loaded) {
        if (data == nullptr || size == 0) return false;
        loaded.insert(load_id);
        return true;
    });
}

Status rocprofiler_thread_trace_decoder_codeobj_unload(Handle handle, uint64_t load_id) {
    return with_decoder(handle, [&](LoadIds& loaded) { return loaded.erase(load_id) > 0; });
}

Status rocprofiler_trace_decode(Handle handle, rocprofiler_thread_trace_decoder_callback_t callback,
                                void* data, uint64_t size, void* userdata) {
    return entry([&] {
        if (callback == nullptr || (data == nullptr && size > 0)) {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
        LoadIds ids;
        const Status status = with_decoder(handle, [&](const LoadIds& loaded) {
            ids = loaded;
            return true;
        });
        if (status != ROCPROFILER_STATUS_SUCCESS) return status;
        return decode_waves({static_cast<const char*>(data), size}, ids, callback, userdata)
                   ? ROCPROFILER_STATUS_SUCCESS
                   : ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED;
    });
}

const char* rocprofiler_thread_trace_decoder_info_string(
    Handle handle, rocprofiler_thread_trace_decoder_info_t info) {
    const auto exists = [](const LoadIds& /*loaded*/) { return true; };
    if (with_decoder(handle, exists) != ROCPROFILER_STATUS_SUCCESS) return nullptr;
    switch (info) {
        case ROCPROFILER_THREAD_TRACE_DECODER_INFO_NONE:
            return "Nothing is wrong";
        case ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST:
            return "The trace is cut off or damaged. If it filled its buffer, set a larger one";
        case ROCPROFILER_THREAD_TRACE_DECODER_INFO_STITCH_INCOMPLETE:
            return "Some instructions have no address. Give the decoder their code object, with "
                   "its code_object_id as the load id";
        default:
            return "Unknown warning";
    }
}

}  // extern "C"

}  // namespace warpwave::sdk
