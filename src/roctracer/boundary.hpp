#pragma once

#include <roctracer/roctracer.h>

#include <new>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "base/thread.hpp"

// The two ways across the C boundary. Neither lets an exception through or changes errno.
namespace warpwave::roctracer {

using Status = roctracer_status_t;

class Failure : public Error {
  public:
    Failure(Status status, const std::string& text) : Error(text), status_(status) {}

    Status status() const { return status_; }

  private:
    Status status_;
};

// Keeps the text as this thread's last error, and returns the status.
Status fail(Status status, const char* text) noexcept;
const char* last_error();

// Runs the body of one of our C functions.
Status entry(const auto& body) noexcept {
    const ErrnoGuard errno_guard;
    const NoCancellation no_cancellation;
    try {
        body();
        return ROCTRACER_STATUS_SUCCESS;
    } catch (const Failure& failure) {
        return fail(failure.status(), failure.what());
    } catch (const std::bad_alloc&) {
        return fail(ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION, "out of memory");
    } catch (const std::exception& error) {
        return fail(ROCTRACER_STATUS_ERROR, error.what());
    }
}

// A tool's own calls are not reported to it, or a callback that calls HIP would never end.
extern constinit thread_local bool is_in_tool;

void warn_of_exception() noexcept;

// Runs a tool's code.
void call_tool(const auto& code) noexcept {
    const ErrnoGuard errno_guard;
    const NoCancellation no_cancellation;
    const bool was_in_tool = std::exchange(is_in_tool, true);
    try {
        code();
    } catch (...) {
        warn_of_exception();
    }
    is_in_tool = was_in_tool;
}

}  // namespace warpwave::roctracer
