#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "analysis/source.hpp"

namespace warpwave::exports::json {

struct Symbol {
    records::Kernel kernel;
    records::KernelSymbol loaded;
};

// What the events of a source refer to, whether its trace defines that or not.
struct Inventory {
    // Every kernel has its object here. Where the trace does not say which it is, the kernels of an
    // agent share one that has only an id and that agent.
    std::map<CodeObjectId, records::LoadedObject> objects;
    std::map<KernelId, Symbol> symbols;

    std::set<std::pair<records::Api, std::uint16_t>> operations;
    std::set<TextId> labels;
    std::vector<DispatchId> traced_dispatches;  // those that have a thread trace

    // The sampled instructions of which something is known, by object and offset. They are numbered
    // in this order.
    std::map<std::pair<CodeObjectId, std::uint64_t>, std::int64_t> instructions;
};

// Reads the source once.
Inventory take_inventory(const analysis::Source& source);

}  // namespace warpwave::exports::json
