#include "roctracer/boundary.hpp"

#include <array>
#include <cstdio>

#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::roctracer {
namespace {

// It has no destructor, so exit handlers can still use it.
constinit thread_local std::array<char, 256> error_text{};

}  // namespace

constinit thread_local bool is_in_tool = false;

Status fail(Status status, const char* text) noexcept {
    std::snprintf(error_text.data(), error_text.size(), "%s", text);
    return status;
}

const char* last_error() { return error_text.data(); }

void warn_of_exception() noexcept {
    runtime::guarded([] { runtime::warn("a roctracer callback threw an exception"); });
}

}  // namespace warpwave::roctracer
