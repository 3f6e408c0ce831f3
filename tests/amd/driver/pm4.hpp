#pragma once

#include "memory.hpp"

namespace stand_in {

// Runs the commands with which ROCr fetches PC samples, and skips all others.
void execute_pm4(Memory& memory, uint64_t address, uint32_t word_count);

}  // namespace stand_in
