#pragma once

#include <cstdint>

#include "base/clock.hpp"
#include "records/events.hpp"
#include "runtime/context.hpp"
#include "runtime/thread_writer.hpp"

namespace warpwave::runtime {

class Call;

struct ThreadState {
    Call* innermost_call;
    // Correlation ids are taken from a shared counter in blocks.
    std::uint64_t next_id;
    std::uint64_t end_of_ids;
    std::uint32_t ids_per_block;
    ThreadId id;
};

// Initial-exec makes an access one load. It draws on a small reserve of the C library, so keep the
// thread-local data of the runtime small.
extern constinit thread_local ThreadState this_thread [[gnu::tls_model("initial-exec")]];

// Set once, before the first call.
extern TickSource tick_source;

// Takes a block of ids, and learns the thread's id if it has none yet.
void refill_thread_state();

// In a forked child the thread has another id.
void reset_thread_state();

inline CorrelationId new_correlation_id() {
    if (this_thread.next_id == this_thread.end_of_ids) [[unlikely]] {
        refill_thread_state();
    }
    return static_cast<CorrelationId>(this_thread.next_id++);
}

// One API call, from construction to destruction, on one thread. Those who listened when it began
// get its record, whatever has been started or stopped since.
class Call {
  public:
    [[gnu::always_inline]] Call(const Audience& audience, records::Api api, std::uint16_t operation)
        : audience_(audience), outer_(this_thread.innermost_call) {
        record_.correlation = new_correlation_id();
        record_.ancestor = outer_ != nullptr ? outer_->correlation() : CorrelationId::none;
        record_.thread = this_thread.id;
        record_.api = api;
        record_.operation = operation;
        this_thread.innermost_call = this;
        record_.start_ns = read_ticks(tick_source);
    }

    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    [[gnu::always_inline]] ~Call() {
        stop_clock();
        this_thread.innermost_call = outer_;
        if (audience_.is_recorder_alone && try_append(record_)) [[likely]] {
            return;
        }
        deliver();
    }

    CorrelationId correlation() const { return record_.correlation; }

    // Ends the measured time early, to keep our own work out of it.
    void stop_clock() {
        if (record_.end_ns == 0) [[likely]] {
            record_.end_ns = read_ticks(tick_source);
        }
    }

  private:
    void deliver() const;

    records::ApiCall record_;
    const Audience& audience_;
    Call* outer_;
};

// For a back end whose hook has work left after the runtime's part of the call.
inline void stop_clock_of_current_call() {
    if (this_thread.innermost_call != nullptr) this_thread.innermost_call->stop_clock();
}

}  // namespace warpwave::runtime
