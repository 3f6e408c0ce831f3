#pragma once

#include <atomic>
#include <utility>

#include "base/ids.hpp"
#include "records/board.hpp"
#include "stream/producer.hpp"

// The recorder's fast path. It is in a header so that a traced call can take it without a function
// call, which would be a fifth of its cost.
namespace warpwave::runtime {

// Null until the thread's first record, and while it is writing one. A signal handler that
// interrupts the write therefore takes the slow path and leaves the thread's chunk alone.
extern constinit thread_local stream::Writer* idle_writer [[gnu::tls_model("initial-exec")]];

// Calls `write(stream::Writer&)` and gives its result, or false if the thread has no idle writer.
[[gnu::always_inline]] inline bool with_thread_writer(const auto& write) {
    stream::Writer* const writer = std::exchange(idle_writer, nullptr);
    if (writer == nullptr) [[unlikely]] {
        return false;
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const bool result = write(*writer);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    idle_writer = writer;
    return result;
}

// Appends an event to the thread's chunk, if it has one with room.
template <typename Event>
[[gnu::always_inline]] inline bool try_append(const Event& event) {
    return with_thread_writer(
        [&](stream::Writer& writer) { return writer.try_write(number(Event::kind), event); });
}

// Null until the thread's first call, and for good if all posts are taken.
extern constinit thread_local records::CallPost* own_post [[gnu::tls_model("initial-exec")]];

records::CallPost* open_call_slowly(const records::ApiCall& call) noexcept;
void close_call_slowly(const records::CallPost* post) noexcept;

// Counts a call as submitted, and gives what close_call needs.
[[gnu::always_inline]] inline records::CallPost* open_call(const records::ApiCall& call) {
    records::CallPost* const post = own_post;
    if (post == nullptr) [[unlikely]] {
        return open_call_slowly(call);
    }
    post->open(call);
    return post;
}

[[gnu::always_inline]] inline void close_call(records::CallPost* post) {
    if (post == nullptr || post != own_post) [[unlikely]] {
        return close_call_slowly(post);
    }
    post->close();
}

}  // namespace warpwave::runtime
