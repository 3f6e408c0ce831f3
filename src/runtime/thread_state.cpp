#include "runtime/thread_state.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace warpwave::runtime {

constinit thread_local ThreadState this_thread{};

void refill_thread_state() {
    constexpr std::uint32_t largest_block = 4096;
    static std::atomic<std::uint64_t> next_free_id{1};

    if (this_thread.id == ThreadId::none) reset_thread_state();
    // Blocks start small, so that short-lived threads leave few gaps.
    this_thread.ids_per_block = std::clamp(this_thread.ids_per_block * 2, 1U, largest_block);
    this_thread.next_id = next_free_id.fetch_add(this_thread.ids_per_block);
    this_thread.end_of_ids = this_thread.next_id + this_thread.ids_per_block;
}

void reset_thread_state() { this_thread.id = static_cast<ThreadId>(gettid()); }

}  // namespace warpwave::runtime
