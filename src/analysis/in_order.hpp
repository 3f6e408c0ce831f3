#pragma once

#include <cstddef>

#include "analysis/source.hpp"

namespace warpwave::analysis {

class OrderedVisitor {
  public:
    virtual ~OrderedVisitor() = default;

    // The others are not even read.
    virtual bool wants(records::EventKind /*kind*/) const { return true; }

    virtual void on(const records::Marker& /*marker*/) {}
    virtual void on(const records::ApiCall& /*call*/) {}
    virtual void on(const records::MemoryAllocation& /*allocation*/) {}
    virtual void on(const records::KernelDispatch& /*dispatch*/) {}
    virtual void on(const records::MemoryCopy& /*copy*/) {}
};

// Gives the events in the source's window by their starts. Of those that start together, ranges
// come before calls, calls before their work, and the longer before the shorter.
//
// It merges the blocks that overlap in time. If those take more than `most_bytes`, each is read
// in several parts.
void visit_in_order(const Source& source, OrderedVisitor& visitor,
                    std::size_t most_bytes = 48 << 20);

}  // namespace warpwave::analysis
