#pragma once

#include <cstdint>
#include <string_view>

// How the tables that runtimes hand over are taken. Both kinds of function throw an Error for a
// table that they refuse, and leave it as it was.
namespace warpwave::amd {

// Call it before anything of a runtime is reported.
void prepare_for_first_use();

void install_hip_hooks();

// HSA's root table. Does nothing if HSA is attached already.
void attach_hsa(void* table, std::uint64_t version);

// Whether HSA is running without our having been given its table.
bool has_missed_hsa();

// A table of HIP, RCCL, rocDecode or rocJPEG, by its name in the handshake.
void attach_library(std::string_view name, void* table, std::uint64_t version);

}  // namespace warpwave::amd
