#pragma once

#include <cstdint>

#include "backends/cuda/activity_decoder.hpp"
#include "backends/cuda/launch_table.hpp"
#include "base/immortal.hpp"
#include "runtime/allocation.hpp"

// The parts of the CUDA back end, as they see each other. Functions that start something throw an
// Error if CUPTI refuses.
namespace warpwave::cuda {

inline ActivityDecoder& decoder() { return immortal<ActivityDecoder>(); }
inline LaunchTable& launches() { return immortal<LaunchTable>(); }

// callbacks.cpp: API calls, and the submissions that they make.
void start_callbacks();

// activity_buffers.cpp: the records of kernels and copies.
void start_activity_buffers();
bool activity_buffers_are_started();
std::uint64_t newest_buffer();
// Holds up the caller while records come faster than they are stored.
void wait_for_buffer_room();

// devices.cpp
void add_context(CUcontext context);
AgentId agent_of(CUcontext context);

// allocations.cpp
bool is_allocation_function(CUpti_CallbackId function);
void report_allocation(runtime::Allocation& allocation, CUpti_CallbackId function,
                       const CUpti_CallbackData& call);

}  // namespace warpwave::cuda
