#pragma once

#include <rocprofiler-sdk/fwd.h>

#include <new>

#include "base/error.hpp"
#include "base/thread.hpp"

// The two ways across the C boundary. Neither lets an exception through.
namespace warpwave::sdk {

using Status = rocprofiler_status_t;

// Runs the body of one of our C functions.
Status entry(const auto& body) noexcept {
    const NoCancellation no_cancellation;
    try {
        return body();
    } catch (const std::bad_alloc&) {
        return ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES;
    } catch (...) {
        return ROCPROFILER_STATUS_ERROR;
    }
}

void warn_of_exception(const char* what) noexcept;

// Runs a tool's code.
void call_tool(const auto& code) noexcept {
    const ErrnoGuard errno_guard;
    const NoCancellation no_cancellation;
    try {
        code();
    } catch (const std::exception& error) {
        warn_of_exception(error.what());
    } catch (...) {
        warn_of_exception("it is no std::exception");
    }
}

}  // namespace warpwave::sdk
