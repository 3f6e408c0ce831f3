#pragma once

#include <cstdint>

#include "analysis/source.hpp"

namespace warpwave::exports::slices {

// Reports a pass over sorted records as one more reading of their source, which may interrupt it.
class Pace {
  public:
    explicit Pace(const analysis::Source& source) : source_(source) {}

    void count_record() {
        if (++count_ % step == 0 && source_.on_progress) source_.on_progress(step);
    }

  private:
    static constexpr std::uint64_t step = 8192;

    const analysis::Source& source_;
    std::uint64_t count_ = 0;
};

}  // namespace warpwave::exports::slices
