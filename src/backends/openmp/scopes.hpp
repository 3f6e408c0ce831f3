#pragma once

#include <rocprofiler-sdk/ompt/api_args.h>

#include <cstdint>

// The constructs that have begun on each thread and not ended.
namespace warpwave::openmp {

struct Event {
    std::uint16_t operation = 0;
    std::uint64_t key = 0;  // tells apart the scopes of one operation that need not nest
    rocprofiler_ompt_args_t arguments{};
};

void begin_scope(const Event& event);

// Ends the thread's latest scope of the same operation and key, if there is one.
void end_scope(const Event& event);

// Ends what the calling thread has left open, and frees its list.
void end_thread();

// From the calling thread. The runtime's own reports of these ends are then ignored.
void end_scopes_of_all_threads();

}  // namespace warpwave::openmp
