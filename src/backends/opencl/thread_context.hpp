#pragma once

#include "runtime/call.hpp"

// What the current thread is in the middle of, which says whether we may call the runtime.
namespace warpwave::opencl {

inline constinit thread_local int untraced_call_depth [[gnu::tls_model("initial-exec")]] = 0;

// PoCL holds an event's lock while it runs the callbacks for states before completion.
inline constinit thread_local int early_callback_depth [[gnu::tls_model("initial-exec")]] = 0;

class Nested {
  public:
    explicit Nested(int& depth) : depth_(depth) { ++depth_; }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --depth_; }

  private:
    int& depth_;
};

inline bool is_inside_call() {
    return untraced_call_depth > 0 || runtime::this_thread.innermost_call != nullptr;
}

// Runs `call()` as one of the program's OpenCL calls.
[[gnu::always_inline]] inline auto as_program_call(std::uint16_t operation, const auto& call) {
    const auto* audience = runtime::audience_of(runtime::Topic::opencl_calls, operation);
    if (audience == nullptr) {
        const Nested untraced(untraced_call_depth);
        return call();
    }
    const runtime::Call traced(*audience, records::Api::opencl, operation);
    return call();
}

}  // namespace warpwave::opencl
