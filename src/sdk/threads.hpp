#pragma once

#include "sdk/worker.hpp"

// The library's threads:
// - callback threads deliver buffers;
// - the completion thread reports finished work, so that no tool's code runs under a back end's
// lock;
// - the polling thread notices finished work while the program makes no calls.
//
// The completion thread may wait for a callback thread for as long as that takes. So a callback
// thread waits for the others only briefly, or not at all.
namespace warpwave::sdk {

Worker& default_callback_thread();
bool is_callback_thread();
bool is_completion_thread();
constexpr std::uint64_t patience_of_callback_threads_ns = 1'000'000'000;

// Call this on the submitting thread. It holds that up while a tool lags far behind.
void expect_completion();

// Waits as that does, but sooner.
void keep_pace_with_completions();
void post_completion(std::function<void()> task);

// False if the completion thread is stuck.
bool catch_up_with_completions();

// Lets a completion callback wait for the completions behind it. Does nothing elsewhere.
void leave_completions_to_another_thread();

void catch_up_with_deliveries();

void start_standard_threads();
void stop_threads();
void forget_threads_in_child();

void notify_before_new_thread() noexcept;
void notify_after_new_thread() noexcept;

}  // namespace warpwave::sdk
