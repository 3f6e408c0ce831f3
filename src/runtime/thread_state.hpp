#pragma once

#include <cstdint>
#include <string>

#include "base/clock.hpp"
#include "base/ids.hpp"

namespace warpwave::runtime {

class Call;
struct OpenRanges;

// A reading of both clocks at one moment.
struct Anchor {
    std::uint64_t ticks;
    std::uint64_t ns;
};

struct ThreadState {
    Call* innermost_call;
    OpenRanges* open_ranges;
    const std::string* kernel_label;  // what kernels launched now are renamed to, if anything
    // Correlation ids are taken from a shared counter in blocks.
    std::uint64_t next_id;
    std::uint64_t end_of_ids;
    std::uint32_t ids_per_block;
    ThreadId id;
    Anchor anchor;
};

// Initial-exec makes an access one load. It draws on a small reserve of the C library, so keep the
// thread-local data of the runtime small.
extern constinit thread_local ThreadState this_thread [[gnu::tls_model("initial-exec")]];

// Takes a block of ids, and learns the thread's id if it has none yet.
void refill_thread_state();

// Learns the thread's id. In a forked child it has another.
void reset_thread_state();

inline ThreadId current_thread() {
    if (this_thread.id == ThreadId::none) reset_thread_state();
    return this_thread.id;
}

inline CorrelationId new_correlation_id() {
    if (this_thread.next_id == this_thread.end_of_ids) [[unlikely]] {
        refill_thread_state();
    }
    return static_cast<CorrelationId>(this_thread.next_id++);
}

}  // namespace warpwave::runtime
