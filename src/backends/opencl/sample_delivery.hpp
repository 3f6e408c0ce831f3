#pragma once

#include <span>

#include "backends/opencl/programs.hpp"
#include "backends/opencl/sample_ledger.hpp"

namespace warpwave::opencl {

// Hands samples to their sessions, each after the load of its code object. That runs tools' code.
// One thread at a time may use it.
class SampleDelivery {
  public:
    // Gives the number of those that were wanted.
    std::size_t deliver(std::span<const Sample> samples);

  private:
    CodeObjectId object_of(const Sample& sample, AgentId agent);

    MachineCode of_no_program_;  // libraries, for the most part, which stay loaded
};

}  // namespace warpwave::opencl
