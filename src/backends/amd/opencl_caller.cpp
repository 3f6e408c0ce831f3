#include <execinfo.h>

#include <algorithm>
#include <atomic>

#include "backends/amd/hsa.hpp"
#include "backends/amd/loaded_object.hpp"
#include "base/process.hpp"

namespace warpwave::amd {
namespace {

std::atomic<const LoadedObject*> opencl{nullptr};

}  // namespace

void look_for_opencl() {
    if (opencl != nullptr) return;
    for (const LoadedObject& object : LoadedObject::all()) {
        if (!object.is_named("libamdocl")) continue;
        keep_loaded(object.symbols().data());
        opencl = new LoadedObject(object);
    }
}

bool is_called_by_opencl() {
    const LoadedObject* const library = opencl;
    if (library == nullptr) return false;
    std::array<void*, 24> frames{};  // enough for HSA's start-up, or tools that patch its table
    const int count = backtrace(frames.data(), frames.size());
    return std::any_of(frames.begin(), frames.begin() + count,
                       [library](const void* frame) { return library->holds(frame); });
}

}  // namespace warpwave::amd
