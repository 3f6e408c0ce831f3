#pragma once

#include <cuda.h>

namespace warpwave::cuda {

// CUPTI reports our own calls like the program's. While this is above zero, they are ours.
inline constinit thread_local int own_call_depth = 0;

class OwnCalls {
  public:
    OwnCalls() { ++own_call_depth; }
    OwnCalls(const OwnCalls&) = delete;
    OwnCalls& operator=(const OwnCalls&) = delete;
    ~OwnCalls() { --own_call_depth; }
};

constexpr const char* driver_library = "libcuda.so.1";

// Null unless the driver is loaded and has the function.
void* find_in_driver(const char* name);

template <typename Function, typename... Arguments>
CUresult call_driver(void* function, Arguments... arguments) {
    if (function == nullptr) return CUDA_ERROR_NOT_SUPPORTED;
    const OwnCalls own;
    return reinterpret_cast<Function*>(function)(arguments...);
}

// Calls one of the driver's functions, by its exported name. The driver must be loaded.
#define WARPWAVE_DRIVER(name, ...)                            \
    call_driver<decltype(name)>(                              \
        [] {                                                  \
            static void* const found = find_in_driver(#name); \
            return found;                                     \
        }(),                                                  \
        __VA_ARGS__)

}  // namespace warpwave::cuda
