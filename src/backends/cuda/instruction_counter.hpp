#pragma once

#include <cuda.h>

#include <memory>
#include <vector>

#include "records/events.hpp"

namespace warpwave::cuda {

// While it lives, CUPTI patches the kernels that one context launches, so that they count their own
// instructions. Kernel tracing must be off for all that time. All here throws an Error. Reading and
// destroying it wait without a bound for the context to be idle.
class InstructionCounter {
  public:
    virtual ~InstructionCounter() = default;

    // Never empty.
    virtual std::vector<records::InstructionCount> read() = 0;

    // CUPTI is not to be called again, not even by the destructor.
    virtual void abandon() = 0;
};

std::unique_ptr<InstructionCounter> open_instruction_counter(CUcontext context, AgentId agent);

}  // namespace warpwave::cuda
