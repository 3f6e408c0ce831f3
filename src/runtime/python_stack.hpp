#pragma once

#include <cstdint>
#include <vector>

#include "records/stacks.hpp"

namespace warpwave::runtime {

// The Python calls that this thread is in, if the program is CPython. It is valid until the thread
// returns to Python.
//
// Extensions release the interpreter's lock around their launches, and taking it there could
// deadlock. None is needed: only this thread changes its own frames, and they keep their code
// alive.
class PythonStack {
  public:
    PythonStack();

    // Numbers that tell it from other stacks, and are quick to get.
    void add_fingerprint_to(std::vector<std::uint64_t>& words) const;

    // Innermost first, and without ids.
    std::vector<records::Frame> frames() const;

  private:
    struct Call {
        const void* file;  // both are str objects
        const void* function;
        std::uint32_t line;
    };

    std::vector<Call> calls_;
};

}  // namespace warpwave::runtime
