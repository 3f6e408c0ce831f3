#pragma once

#include <cxxabi.h>
#include <rocprofiler-sdk/fwd.h>

namespace warpwave::sdk {

// Runs a loop that calls a tool's callback, which may throw.
template <typename Loop>
rocprofiler_status_t run_iteration(const Loop& loop) {
    try {
        loop();
        return ROCPROFILER_STATUS_SUCCESS;
    } catch (const abi::__forced_unwind&) {
        throw;  // the thread is being cancelled; to stop that would abort the program
    } catch (...) {
        return ROCPROFILER_STATUS_ERROR;
    }
}

}  // namespace warpwave::sdk
