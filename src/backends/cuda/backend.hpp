#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "backends/cuda/activity_decoder.hpp"
#include "backends/cuda/claim.hpp"
#include "backends/cuda/cubin.hpp"
#include "backends/cuda/launch_table.hpp"
#include "base/immortal.hpp"
#include "runtime/allocation.hpp"

// The parts of the CUDA back end, as they see each other. Functions that start something throw an
// Error if CUPTI refuses.
namespace warpwave::cuda {

inline ActivityDecoder& decoder() { return immortal<ActivityDecoder>(); }
inline LaunchTable& launches() { return immortal<LaunchTable>(); }

// injection.cpp: the start of tracing, and what the back end does for tools.
// Starts the tools. Call it where the driver can be used, on the program's behalf.
void announce_runtime();

// callbacks.cpp: API calls.
void start_callbacks();
void enable_wanted_callbacks();
// Only those that are followed during a rest. Callbacks can be enabled later, but never disabled.
void enable_callbacks_for_rest();
// Ignores all calls but those for stream capture, until callbacks are next enabled.
void rest_callbacks();

// activity_buffers.cpp: the records of kernels and copies.
void enable_wanted_activity();
// What is in flight is still reported.
void disable_activity();
bool activity_buffers_are_started();
// Whether tracing adds instructions to the kernels that are launched now.
bool kernels_are_instrumented();
std::uint64_t newest_buffer();
// Holds up the caller while records come faster than they are stored.
void wait_for_buffer_room();
// Delivers the work that has finished, as far as CUPTI has noticed.
void collect_activity();
void await_activity(bool is_at_exit);

// devices.cpp
// False while the driver is not initialized.
bool add_devices();
void add_context(CUcontext context);
AgentId agent_of(CUcontext context);

// counter_source.cpp, or without_counters.cpp if the toolkit is too old.
void add_counter_source(AgentId agent, int device);
// Names a chip, such as GH100, which becomes an agent so that its counters can be listed.
constexpr const char* chip_variable = "WARPWAVE_CUDA_CHIP";
void add_named_chip();
// Throws a Refusal unless this user can have PC sampling, or SASS metrics, on the device.
void check_facility(int device, Facility facility);
// By which those two name a cubin.
std::uint32_t checksum_of(std::string_view cubin);

// inspection.cpp: PC sampling and instruction counts.
void add_inspector(AgentId agent, int device);

// allocations.cpp
bool is_allocation_function(CUpti_CallbackId function);
// After the call has succeeded. The agent is none for the current device.
std::optional<runtime::Allocation::Change> read_allocation(CUpti_CallbackId function,
                                                           const CUpti_CallbackData& call);
void begin_allocation(std::optional<runtime::Allocation>& allocation, CUpti_CallbackId function,
                      const CUpti_CallbackData& call);
void report_allocation(runtime::Allocation& allocation, CUpti_CallbackId function,
                       const CUpti_CallbackData& call);

// descriptions.cpp: a launch or copy, from the arguments of its call. Nothing if they do not tell.
std::optional<runtime::Description> describe_call(CUpti_CallbackId function,
                                                  const CUpti_CallbackData& call);

// modules.cpp: code objects. They are followed only for tools, counting and sampling.
struct Function {
    SymbolId symbol{};
    std::uint32_t shared_bytes = 0;
    std::uint32_t private_bytes = 0;
    KernelId kernel{};  // only where kernels may be counted
    CUfunction loaded = nullptr;
    CUmodule module = nullptr;
};
bool follows_modules();
void add_module(CUcontext context, const CUpti_ModuleResourceData& data);
void remove_module(CUcontext context, const CUpti_ModuleResourceData& data);
void begin_loading_module();
void end_loading_module(CUmodule handle);
Function find_function(CUcontext context, CUfunction handle, const char* name);
// Nothing unless find_function() has seen a kernel of the module.
std::optional<Globals> globals_of(CUcontext context, CUmodule handle);
// For a kernel of which only the record is known.
SymbolId find_symbol(AgentId agent, std::string_view name);
// Where a function begins, in the newest module that has that checksum. This stores the module.
std::optional<CodePlace> find_code(CUcontext context, std::uint32_t checksum,
                                   std::string_view function);

}  // namespace warpwave::cuda
