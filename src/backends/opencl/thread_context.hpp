#pragma once

#include <atomic>
#include <type_traits>

#include "runtime/call.hpp"
#include "runtime/packed.hpp"

// What the current thread is in the middle of, which says whether we may call the runtime.
namespace warpwave::opencl {

inline constinit thread_local int untraced_call_depth [[gnu::tls_model("initial-exec")]] = 0;

// PoCL holds an event's lock while it runs the callbacks for states before completion.
inline constinit thread_local int early_callback_depth [[gnu::tls_model("initial-exec")]] = 0;

// The program's completion callbacks, on this thread and on all.
inline constinit thread_local int completion_callback_depth [[gnu::tls_model("initial-exec")]] = 0;
inline constinit std::atomic<int> running_completion_callbacks{0};

class Nested {
  public:
    explicit Nested(int& depth) : depth_(depth), before_(depth) { depth_ = before_ + 1; }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { depth_ = before_; }

  private:
    int& depth_;
    int before_;
};

inline bool is_inside_call() {
    return untraced_call_depth > 0 || runtime::this_thread.innermost_call != nullptr;
}

template <typename Result>
std::uint64_t as_result(Result result) {
    if constexpr (std::is_pointer_v<Result>) {
        return reinterpret_cast<std::uintptr_t>(result);
    } else {
        return static_cast<std::uint64_t>(result);
    }
}

// A call that a tool sees. All functions share this one copy of the steps.
class ObservedCall : public runtime::Call {
  public:
    ObservedCall(const runtime::Audience& audience, std::uint16_t operation,
                 runtime::Arguments arguments);
    ObservedCall(const ObservedCall&) = delete;
    ObservedCall& operator=(const ObservedCall&) = delete;
    ~ObservedCall();
};

template <typename Function, typename... Values>
[[gnu::noinline]] auto call_observed(const runtime::Audience& audience, std::uint16_t operation,
                                     Function function, Values... values) {
    const runtime::Packed<Values...> arguments(values...);
    ObservedCall traced(audience, operation, arguments.view());
    if constexpr (std::is_void_v<decltype(function(values...))>) {
        function(values...);
    } else {
        const auto result = function(values...);
        traced.set_result(as_result(result));
        return result;
    }
}

template <typename Function, typename... Values>
[[gnu::noinline]] auto call_kept(const runtime::Audience& audience, std::uint16_t operation,
                                 Function function, Values... values) {
    const runtime::KeptCall traced(audience, records::Api::opencl, operation);
    return function(values...);
}

// Runs `function(values...)` as one of the program's OpenCL calls.
[[gnu::always_inline]] inline auto as_program_call(std::uint16_t operation, auto function,
                                                   auto... values) {
    const auto* audience = runtime::audience_of(runtime::Topic::opencl_calls, operation);
    if (audience == nullptr) {
        const Nested untraced(untraced_call_depth);
        return function(values...);
    }
    if (audience->has_observers) {
        return audience->lone_record_keeper != nullptr
                   ? call_kept(*audience, operation, function, values...)
                   : call_observed(*audience, operation, function, values...);
    }
    const runtime::Call traced(runtime::Call::Unobserved{}, *audience, records::Api::opencl,
                               operation);
    return function(values...);
}

}  // namespace warpwave::opencl
