#pragma once

#include <vector>

#include "backends/amd/hsa.hpp"

// Asynchronous copies. Each completes a signal of ours, and we then complete the program's.
namespace warpwave::amd {

void collect_copies();

std::vector<hsa_signal_t> signals_of_copies_in_flight();
bool has_copy_from_before(std::uint64_t time_ns);

// HSA is shutting down.
void abandon_copies();

void forget_copies_in_child();

}  // namespace warpwave::amd
