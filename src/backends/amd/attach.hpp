#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// How the tables that runtimes hand over are taken. A table that is refused gives an Error,
// and is left as it was.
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

// The tables of AMD's own ROCTx, which gets our functions in place of its own.
void attach_roctx(std::span<void*> tables);

}  // namespace warpwave::amd
